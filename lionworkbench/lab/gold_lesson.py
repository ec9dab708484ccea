"""The one lesson that is a game, and so has no lesson file."""

from lionworkbench.core.pipeline import Pipeline
from lionworkbench.lab.generators import Moons
from lionworkbench.lab.gold import HOLES, Dig
from lionworkbench.lab.lesson import Lesson, Notes
from lionworkbench.lab.scene import Scene, Slot
from lionworkbench.learners.baseline import Baseline

_NOTES = Notes(
    "Digging for gold",
    (
        f"A field hides three deposits, one richer than the others. You have {HOLES} holes to find the "
        "best grade, and so has the optimiser. Click a map to drill.",
        "Kriging draws a map from your holes alone. It is sure beside a hole and unsure far from one, so "
        "the map sharpens as you drill.",
        "The optimiser drills where it expects the most improvement: where the map is high, or unsure, "
        "or both. It usually beats drilling at random, but it can settle for a lesser deposit.",
    ),
    ("gain = (m − best) Φ(z) + s φ(z)\nz = (m − best) / s\nm is the map's grade, and s its std.",),
    (
        "Drill five holes far apart, and watch the uncertainty.",
        "Drill only beside your best hole. What do you miss?",
        "Follow the expected improvement instead.",
    ),
)


def gold_lesson() -> Lesson:
    unseen = Scene(Moons().generate(), (Slot(Pipeline(learner=Baseline())),))
    return Lesson(unseen, _NOTES, "digging-for-gold", Dig())
