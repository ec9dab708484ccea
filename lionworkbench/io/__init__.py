"""Files and DataFrames to and from `Dataset`."""

from lionworkbench.io.reading import read as read
from lionworkbench.io.retyping import retype as retype
from lionworkbench.io.retyping import with_task as with_task
from lionworkbench.io.samples import SAMPLES as SAMPLES
from lionworkbench.io.samples import read_sample as read_sample
from lionworkbench.io.source import Source as Source
from lionworkbench.io.writing import write_dataset as write_dataset
