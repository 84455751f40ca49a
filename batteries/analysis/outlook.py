"""What a certified setting means for a volume of records, in counts and money."""

from typing import Self

from pydantic import Field, model_validator

from batteries.base.values import Value
from batteries.base.words import counted, dollars

VOLUME, MAX_VOLUME = 10_000, 10**12


class Prices(Value):
    """What a review, a mistake and a missed escalation each cost, in any one unit."""

    review: float
    mistake: float
    #: In place of a mistake's price.
    missed: float

    @model_validator(mode="after")
    def _sensible(self) -> Self:
        prices = self.review, self.mistake, self.missed
        if not (min(prices) >= 0 and 0 < max(prices) <= 1e12):
            raise ValueError("Prices must be from 0 to a million million, and at least one must be above 0.")
        return self


class Rates(Value):
    """What a setting does, as estimated shares of all records."""

    automated: float = Field(ge=0, le=1)
    #: Those that go to a person, which a record without an outcome does too.
    by_hand: float = Field(ge=0, le=1)
    wrong: float = Field(ge=0, le=1)
    missed: float = Field(ge=0, le=1)

    def cost(self, prices: Prices) -> float:
        """Give the cost of reviews and mistakes for each record."""
        return prices.review * self.by_hand + prices.mistake * (self.wrong - self.missed) + prices.missed * self.missed


class Outlook(Value):
    """The certified setting beside the one before it, for a manager."""

    certified: Rates
    #: None if the thresholds did not move, or no tested record shows how wrong they were.
    before: Rates | None = None
    volume: int = Field(default=VOLUME, ge=1, le=MAX_VOLUME)
    prices: Prices | None = None
    #: In dollars for each record, at Jev's price.
    model_cost: float | None = Field(default=None, ge=0, le=1e6)

    def sentences(self, error_limit: float, noun: str) -> list[str]:
        """Say how many are automated and wrong, and at what cost."""
        volume, now, before = self.volume, self.certified, self.before
        automated = round(now.automated * volume)
        bound = f"at most {automated * error_limit:,.0f}"
        wrong = min(now.wrong * volume, automated * error_limit)  # the estimate also reads labels that were not tested
        sentences = [
            f"Of {counted(volume, noun)}, about {automated:,} are automated, "
            f"and {now.by_hand * volume:,.0f} go to a person instead of all {volume:,}.",
            f"About {wrong:,.0f} of the automated ones are wrong, and {bound}."
            if now.wrong
            else f"None was wrong in the test, and {bound} of the automated ones are.",
        ]
        if self.model_cost is not None:
            sentences += [f"Asking the model costs about {dollars(self.model_cost * volume)}."]
        if before:
            sentences += [
                f"The thresholds before tuning automate about {before.automated * volume:,.0f}, "
                f"with about {before.wrong * volume:,.0f} wrong and no guarantee."
            ]
        if prices := self.prices:
            earlier = f" and {_amount(before.cost(prices) * volume)} before tuning" if before else ""
            sentences += [
                f"At your prices, reviews and mistakes cost about {_amount(now.cost(prices) * volume)}, "
                f"against {_amount(prices.review * volume)} for doing all by hand{earlier}."
            ]
        return sentences


def _amount(money: float) -> str:
    return f"{money:,.0f}" if money >= 100 else f"{money:,.2f}"
