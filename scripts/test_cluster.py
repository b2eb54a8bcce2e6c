"""Run the workflow through the SLURM profile, on a real one-node cluster with two dummy GPUs.

usage, as root: unshare --net python scripts/test_cluster.py

The new network namespace keeps the cluster on a loopback of its own.
"""

import itertools
import os
import shutil
import socket
import stat
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

SLURM_CONF = """
ClusterName=hgsi
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
TaskProlog={folder}/bin/note-device
TaskEpilog={folder}/bin/note-device
MpiDefault=none
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=64000 Gres=gpu:a100:2
PartitionName=main Nodes=ALL Default=YES State=UP
"""

# Three training jobs for two devices, so that one must wait.
CONFIG = """
junction:
  splits: [unseen]
  backbones: [tcn, fcn, lstm]
  settings: {tcn: {epochs: 0.3}, fcn: {epochs: 0.3}, lstm: {epochs: 0.3}}
site: {backbones: []}
"""


def write_script(path: Path, line: str) -> None:
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


def configure(folder: Path) -> None:
    host = socket.gethostname().split(".")[0]
    for name in ("bin", "state", "spool", "work"):
        (folder / name).mkdir()
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    for gpu in range(2):
        os.mknod(folder / f"gpu{gpu}", stat.S_IFCHR | 0o666, os.makedev(1, 3))
    (folder / "slurm.conf").write_text(SLURM_CONF.format(host=host, folder=folder))
    (folder / "gres.conf").write_text(f"Name=gpu Type=a100 File={folder}/gpu[0-1]\n")
    note = f'echo "$SLURM_JOB_ID $(date +%s.%N) $CUDA_VISIBLE_DEVICES" >> {folder}/devices'
    write_script(folder / "bin/note-device", note)
    # Snakemake's job-step plugin strips SLURM_CONF before it calls srun.
    srun = f'SLURM_CONF={folder}/slurm.conf exec {shutil.which("srun")} "$@"'
    write_script(folder / "bin/srun", srun)
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    os.environ["PATH"] = f"{folder}/bin:{os.environ['PATH']}:/usr/sbin"


@contextmanager
def daemon(folder: Path, *command: str) -> Iterator[None]:
    with (
        (folder / f"{command[0]}.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
    ):
        try:
            yield
        finally:
            process.terminate()


def wait_for(folder: Path, command: str) -> None:
    for _ in range(120):
        if subprocess.run(command, shell=True, capture_output=True).returncode == 0:
            return
        time.sleep(0.5)
    logs = "\n".join(log.read_text() for log in folder.glob("*.log"))
    sys.exit(f"{logs}\nThe cluster never passed: {command}")


def check_devices(notes: str) -> None:
    times = defaultdict(list)
    for job, moment, *device in map(str.split, notes.splitlines()):
        if device:
            times[job, *device].append(float(moment))
    together = [
        (first[1], second[1])
        for first, second in itertools.combinations(times, 2)
        if max(min(times[first]), min(times[second])) < min(max(times[first]), max(times[second]))
    ]
    if not together or any(first == second for first, second in together):
        sys.exit(f"Concurrent jobs should have had different devices:\n{notes}")
    print(f"{len(times)} GPU jobs; {len(together)} pairs overlapped, each on different devices")


def main() -> None:
    if [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en"))]:
        sys.exit(__doc__)
    subprocess.run("ip link set lo up && ip address add 127.0.0.2/8 dev lo", shell=True, check=True)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hgsi-slurm-")))
        configure(folder)
        files = (f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed"))
        munged = ["munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files]
        stack.enter_context(daemon(folder, *munged))
        wait_for(folder, f"munge --no-input --socket={folder}/munge.socket")
        stack.enter_context(daemon(folder, "slurmctld", "-D"))
        stack.enter_context(daemon(folder, "slurmd", "-D"))
        wait_for(folder, "sinfo --noheader --format=%t | grep -x idle")
        stack.callback(wait_for, folder, "scancel --user=root; ! squeue --noheader | grep .")

        (folder / "work/small.yaml").write_text(CONFIG)
        workflow = [sys.executable, "-m", "hgsi", "workflow", "--example", "--slurm"]
        workflow += ["--configfile", "small.yaml", "--retries=0"]
        # This cluster keeps no accounts, and can be asked often.
        workflow += ["--slurm-status-command=squeue", "--slurm-no-account"]
        workflow += [
            "--slurm-init-seconds-before-status-checks=2",
            "--seconds-between-status-checks=1",
        ]
        subprocess.run(workflow, cwd=folder / "work", check=True, timeout=900)
        if "H-GSI-LSTM" not in (folder / "work/results/example/report.html").read_text():
            sys.exit("The report lacks the trained models")
        check_devices((folder / "devices").read_text())


if __name__ == "__main__":
    main()
