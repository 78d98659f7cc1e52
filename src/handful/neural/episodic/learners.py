"""The fixed table of learners. A saved folder names one of these, and can name nothing else."""

from handful.neural.episodic.induction import Induction
from handful.neural.episodic.learner import Learner
from handful.neural.episodic.maml import Maml
from handful.neural.episodic.mlman import Mlman
from handful.neural.episodic.protonet import ProtoNet
from handful.neural.episodic.r2d2 import R2d2

LEARNERS: dict[str, type[Learner]] = {
    "protonet": ProtoNet,
    "maml": Maml,
    "mlman": Mlman,
    "induction": Induction,
    "r2d2": R2d2,
}
