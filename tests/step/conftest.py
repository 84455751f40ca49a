from tests.export.conftest import server

__all__ = ["server"]
