from tests.formats.python.write.conftest import server

__all__ = ["server"]
