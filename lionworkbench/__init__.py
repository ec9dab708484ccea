"""LION Workbench: read a table, describe a recipe, and evaluate it without leakage.

Importing this package loads neither Qt, Numba nor pandas.
"""

from types import ModuleType as _Module

from lionworkbench.core.automatic_steps import Impute as Impute
from lionworkbench.core.automatic_steps import OneHot as OneHot
from lionworkbench.core.automatic_steps import Standardize as Standardize
from lionworkbench.core.cleaning_steps import Clip as Clip
from lionworkbench.core.cleaning_steps import MarkBlanks as MarkBlanks
from lionworkbench.core.cleaning_steps import ScreenLevels as ScreenLevels
from lionworkbench.core.context import Context as Context
from lionworkbench.core.dataset import Dataset as Dataset
from lionworkbench.core.errors import Cancelled as Cancelled
from lionworkbench.core.errors import DataError as DataError
from lionworkbench.core.errors import FitError as FitError
from lionworkbench.core.errors import SpecError as SpecError
from lionworkbench.core.errors import WorkbenchError as WorkbenchError
from lionworkbench.core.learner import Learner as Learner
from lionworkbench.core.learner import Model as Model
from lionworkbench.core.pipeline import Pipeline as Pipeline
from lionworkbench.core.prediction import Prediction as Prediction
from lionworkbench.core.schema import Column as Column
from lionworkbench.core.schema import Kind as Kind
from lionworkbench.core.schema import Role as Role
from lionworkbench.core.schema import Task as Task
from lionworkbench.core.spec_text import parse as parse
from lionworkbench.core.version import VERSION as _VERSION
from lionworkbench.evaluation import *
from lionworkbench.io import *
from lionworkbench.learners import *
from lionworkbench.optimize import *
from lionworkbench.project.edits import DropDuplicates as DropDuplicates
from lionworkbench.project.edits import DropStrays as DropStrays
from lionworkbench.project.edits import ExcludeRows as ExcludeRows
from lionworkbench.project.edits import FilterRows as FilterRows
from lionworkbench.project.edits import MergeLevels as MergeLevels
from lionworkbench.project.edits import RenameColumn as RenameColumn
from lionworkbench.project.edits import SetKind as SetKind
from lionworkbench.project.edits import SetKinds as SetKinds
from lionworkbench.project.edits import SetPositive as SetPositive
from lionworkbench.project.edits import SetRole as SetRole
from lionworkbench.project.edits import SetRoles as SetRoles
from lionworkbench.project.edits import apply_edits as apply_edits
from lionworkbench.project.model_file import load_model as load_model
from lionworkbench.project.model_file import save_model as save_model
from lionworkbench.project.results_json import comparison_json as comparison_json
from lionworkbench.project.sealed import SealRows as SealRows
from lionworkbench.project.stored_table import load_table as load_table
from lionworkbench.ranking import *
from lionworkbench.steps import *

__version__ = _VERSION

# A star import also brings a package's modules along, and `forest` beside `Forest` would mislead.
for _name, _value in list(globals().items()):
    if isinstance(_value, _Module) and _value.__name__ != f"{__name__}.{_name}":
        del globals()[_name]
