from datetime import UTC, datetime

import pytest

from twokey.agents.programs.faults import kind_of, reset_time

NOW = datetime(2026, 12, 25, 10, 0, 30, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("unexpected status 401 Unauthorized, url: http://127.0.0.1:4290/v1", "auth"),
        ("Not logged in · Please run /login", "auth"),
        ("Your refresh token has expired. Please log out and sign in again.", "auth"),
        ("exceeded retry limit, last status: 429 Too Many Requests", "rate_limit"),
        ("status 429: You exceeded your current quota", "usage_limit"),
        ("You've hit your weekly limit · resets 3pm", "usage_limit"),
        ("You exceeded your current quota, please check your plan. Please retry in 2.3s.", "rate_limit"),
        ("You exceeded your current quota. quotaId: RequestsPerDay. Please retry in 34s.", "usage_limit"),
        ("You exceeded your current quota. Quota exceeded, limit: 0. Please retry in 9s.", "usage_limit"),
        ("You have exhausted your capacity on this model. Your quota will reset after 4s.", "rate_limit"),
        ("You have exhausted your capacity on this model. Your quota will reset after 5h2m.", "usage_limit"),
        ("API Error: Server is temporarily limiting requests (not your usage limit)", "rate_limit"),
        ("Rate limit reached on tokens per min (TPM): Limit 30000. Please try again in 2s.", "rate_limit"),
        ("Rate limit reached on tokens per day (TPD): Limit 500000. Try again in 7m.", "usage_limit"),
        ("API Error: 529", "rate_limit"),
        ("This client is no longer supported for Gemini Code Assist for individuals.", "auth"),
        ("Credit balance is too low", "usage_limit"),
        ("Cannot connect to http://127.0.0.1:401/v1: ECONNREFUSED", "connection"),
        ("stream disconnected before completion", "connection"),
        ("The model `x` does not exist", "unsupported"),
        ("Prompt is too long: 429000 tokens", "error"),
    ],
)
def test_a_failures_kind_is_read_from_its_message(message, kind):
    assert kind_of(message) == kind


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Try again in 2 days 3 hours 1 minute.", "2026-12-27 13:01:30"),
        ("Your quota will reset after 1h2m3s.", "2026-12-25 11:02:33"),
        ("resets 3pm (UTC)", "2026-12-25 15:00:00"),
        ("resets 9:48am (UTC)", "2026-12-26 09:48:00"),
        ("resets 10am (UTC)", "2026-12-25 10:00:00"),
        ("resets 12am (America/New_York)", "2026-12-26 05:00:00"),
        ("resets Jan 2, 9am (UTC)", "2027-01-02 09:00:00"),
        ("resets Feb 30, 9am (UTC)", None),
        ("You have reached the end of your credits.", None),
    ],
)
def test_a_reset_time_is_read_as_a_wait_or_a_time_of_day(message, expected):
    at = reset_time(message, NOW)
    assert (at and f"{datetime.fromtimestamp(at, UTC):%F %T}") == expected
