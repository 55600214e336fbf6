"""What a user says is wrong with a model. Each kind is one module here, and one row of `KINDS`."""

from modelblame.complaints.bugs import Bugs
from modelblame.complaints.complaint import Complaint, Measurement
from modelblame.complaints.mean import Mean

__all__ = ["KINDS", "Bugs", "Complaint", "Mean", "Measurement"]

KINDS: tuple[type[Complaint], ...] = (Bugs, Mean)
