"""A monitor's `calendar`: the days on which no rows are due."""

from datetime import date
from functools import cached_property
from typing import Any

from pydantic import Field, field_validator

from psi_tasks.config.strict import Strict, Text, Texts, one_or_many

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class Calendar(Strict):
    """Days on which no rows are due. A weekday that never has rows needs no setting."""

    closed: Texts = Field((), max_length=10_000)
    """Weekdays and dates, such as `[sat, sun, 2024-02-12]`."""
    holidays: Text | None = None
    """A country whose public holidays are closed, such as `CN`, or a region, such as `DE-BY`."""

    @field_validator("closed", mode="before")
    @classmethod
    def _weekdays_and_dates(cls, given: object) -> object:
        days = [given] if isinstance(given, date) else one_or_many(given)
        if not isinstance(days, list | tuple):
            return days
        names = sorted({_day_name(str(day)) for day in days})
        if set(WEEKDAYS) <= set(names):
            raise ValueError("every weekday is closed, so nothing would be watched")
        return names

    @field_validator("holidays")
    @classmethod
    def _known_place(cls, place: str | None) -> str | None:
        try:
            _holidays_of(place)
        except NotImplementedError:
            raise ValueError(
                f"no holidays are known for {place!r}. Give an ISO 3166 code, such as CN or DE-BY"
            ) from None
        return place and place.upper()

    def closes(self, day: date) -> bool:
        if day.isoformat() in self._closed or day in self._holidays:
            return True
        return self.closes_weekday(day) and not self.makes_up(day)

    def closes_weekday(self, day: date) -> bool:
        return WEEKDAYS[day.weekday()] in self._closed

    def makes_up(self, day: date) -> bool:
        """Whether it is a weekend day that is worked to make up for a holiday, as in China."""
        found = self._holidays
        return bool(self.holidays and found.is_weekend(day) and found.is_working_day(day))

    @cached_property
    def _closed(self) -> frozenset[str]:
        return frozenset(self.closed)

    @cached_property
    def _holidays(self) -> Any:
        return _holidays_of(self.holidays)


def _day_name(text: str) -> str:
    for name in WEEKDAYS:
        if len(text) >= 3 and name.startswith(text.lower()):
            return name
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError(f"{text!r} is no weekday or date. Write sat, or 2024-02-12") from None


def _holidays_of(place: str | None) -> Any:
    if not place:
        return ()
    import holidays

    country, _, region = place.upper().partition("-")
    return holidays.country_holidays(country, subdiv=region or None)
