import pytest

from downwind.core.cron_words import in_words


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("* * * * *", "Every minute"),
        ("*/5 * * * *", "Every 5 minutes"),
        ("*/25 * * * *", "At minutes 0, 25 and 50, every hour"),
        ("*/15 9-17 * * *", "Every 15 minutes, during hours 9 to 17"),
        ("@hourly", "Every hour"),
        ("0 */2 * * *", "Every 2 hours"),
        ("15 */2 * * *", "At minute 15, every 2 hours"),
        ("30 9-17 * * MON-FRI", "At minute 30 of hours 9 to 17, on Monday to Friday"),
        ("@daily", "At 00:00"),
        ("@midnight", "At 00:00"),
        ("0 6,18 ? * 7", "At 06:00 and 18:00, on Sunday"),
        ("0 23-1 * * SAT-SUN", "At 00:00, 01:00 and 23:00, on Sunday and Saturday"),
        ("@quarterly", "At 00:00, on day 1 of the month, in January, April, July and October"),
        ("0 0 1-7,15 * WED", "At 00:00, on days 1 to 7 and 15 of the month or on Wednesday"),
        ("0 0 1,L * *", "At 00:00, on day 1 and the last day of the month"),
        ("0 0 15W * *", "At 00:00, on the weekday nearest day 15 of the month"),
        ("0 0 * * L5", "At 00:00, on the last Friday of the month"),
        ("0 0 * * 1#2,3#1", "At 00:00, on the first Wednesday and the second Monday of the month"),
        ("* * * * * 5", ""),
        ("R * * * *", ""),
        ("5 3,* * * *", "At minute 5, every hour"),
    ],
)
def test_a_cron_expression_in_words(expression, words):
    assert in_words(expression) == words
