import gc
import os
import tempfile

import nbval.kernel
from jupyter_client import KernelManager

from maintain.warm_kernels import use_warm_kernels
from toolkit.kernels import without_ports

# nbval runs the notebooks where they lie, and someone may be working in notebooks/.
os.environ["WORKBOOK_NO_PROGRESS"] = "1"
os.environ.pop("WORKBOOK_LIVE", None)  # no test spends money
os.environ["WORKBOOK_FOLDER"] = tempfile.mkdtemp()  # nor uses an endpoint that you have chosen
use_warm_kernels()
nbval.kernel.KernelManager = lambda **given: KernelManager(**given, config=without_ports())


def pytest_collection_finish():
    gc.freeze()  # thousands of tests and the libraries stay until the end: don't search them again
