import math

import pytest

from mxbridge._jvm import calling
from mxbridge.coding import RoundPolicy
from mxbridge.coding._policy import java_policy


@pytest.mark.parametrize("settings", [{"deadline": 0}, {"deadline": math.inf}, {"relaunch_after": "1"}])
def test_a_wait_must_be_a_positive_number_of_seconds(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        RoundPolicy(**settings)


def test_cancelling_needs_a_time_to_relaunch_and_reaches_java():
    with pytest.raises(ValueError, match="cancel_on_relaunch needs relaunch_after"):
        RoundPolicy(cancel_on_relaunch=True)
    assert java_policy(RoundPolicy(relaunch_after=1, cancel_on_relaunch=True), 3).cancelsOnRelaunch()
    assert not java_policy(RoundPolicy(relaunch_after=1), 3).cancelsOnRelaunch()


@pytest.mark.parametrize("delays", [{3: 1}, [1, 2], [[0, 0, math.nan]], {0: -1}, "slow"])
def test_delays_must_fit_the_workers(delays):
    with pytest.raises(ValueError, match="delays must"), calling:
        java_policy(RoundPolicy(delays=delays), 3)
