import numba
from numba.core import caching

from hgsi.compiling import compiled


def test_functions_run_where_no_cache_can_be_written(monkeypatch):
    def read_only(_):
        raise OSError("Read-only file system")

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", read_only)

    @compiled()
    def double(number):
        return 2 * number

    assert numba.extending.is_jitted(double) and double(21) == 42
