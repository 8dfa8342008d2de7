"""Text that people type into several requests."""

from typing import Annotated

from pydantic import AfterValidator, Field

from estimators.support.words import one_line

Reason = Annotated[str, Field(max_length=500), AfterValidator(one_line)]
TypedTime = Annotated[str, Field(max_length=64, description="ISO 8601. Without an offset, it is the site's time.")]
