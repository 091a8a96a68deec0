from tests.support.models import inductor_on_gems  # noqa: F401
