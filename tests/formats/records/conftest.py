import pytest

from tests.support.tickets import BATTERY, write_battery


@pytest.fixture
def battery_file(tmp_path):
    return write_battery(tmp_path / "battery.json", BATTERY)
