"""Start JupyterLab on the learner's folder."""

import os
from pathlib import Path

from jupyterlab.labapp import LabApp

from toolkit.exercises.progress import Progress

QUIET = Path("settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings")


def launch(folder: Path, port: int, browser: bool, page: str = "") -> None:
    # A configuration of its own: the user's may switch the token off, or name another Python.
    config = folder / ".workbook" / "jupyter"
    if not (config / QUIET).exists():
        (config / QUIET).parent.mkdir(parents=True, exist_ok=True)
        (config / QUIET).write_text('{"fetchNews": "false"}\n', encoding="utf-8")
    for name in ("JUPYTER_TOKEN", "JUPYTER_TOKEN_FILE", "JUPYTER_CONFIG_PATH"):
        os.environ.pop(name, None)
    os.environ.update(JUPYTER_CONFIG_DIR=str(config), JUPYTER_PREFER_ENV_PATH="1")
    os.chdir(folder)
    first = "contents.ipynb" if Progress(folder).file.exists() else "00-start-here.ipynb"
    LabApp.launch_instance(
        [
            "--ip=127.0.0.1",
            f"--port={port}",
            f"--ServerApp.root_dir={folder}",
            f"--LabApp.default_url=/lab/tree/{page or first}",
            f"--LabApp.open_browser={browser}",
            f"--ServerApp.open_browser={browser}",
            f"--LabApp.user_settings_dir={config / 'settings'}",
            f"--LabApp.workspaces_dir={config / 'workspaces'}",
            "--ServerApp.allow_root=True",  # containers and WSL often have no other user
            "--LabApp.extension_manager=readonly",  # the default one asks the network
        ]
    )
