import json

import pytest

from support.planning import PLAN, Cast


@pytest.fixture
def cast(shop, home, tmp_path):
    (tmp_path / "plan.json").write_text(json.dumps(PLAN))
    return Cast(home, tmp_path / "heard")
