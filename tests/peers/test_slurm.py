"""examples/eval.sbatch on a real Slurm of two nodes. Run it through scripts/test-slurm."""

import os
import signal
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from support.evaluations import command, mixed, result_of, summary_of, task_of, verdicts, write_tasks
from support.model_server import ModelServer, Stall
from support.smith import ROOT, Smith

TASKS, SHARDS = 16, 4
# A request in flight at a kill is charged its reservation.
BUDGET = ("--max-output-tokens", 100_000)

CONFIG = """\
ClusterName=smith
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort=26817
SlurmUser=root
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={run}/munge.sock,cred_expire=10
StateSaveLocation={run}/state
SlurmdSpoolDir={run}/spool-%n
SlurmctldPidFile={run}/ctld.pid
SlurmdPidFile={run}/%n.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MailProg=/bin/true
ReturnToService=2
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port=26818 CPUs=1 RealMemory=1000
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port=26819 CPUs=1 RealMemory=1000
PartitionName=all Nodes=n1,n2 Default=YES
"""


def wait_for(condition, seconds=400):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.5)


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.env = {
            "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
            "HOME": str(folder / "home"),
            "SLURM_CONF": str(folder / "slurm.conf"),
            "SMITH": str(Smith(folder).program),
            "SMITH_SCRATCH": str(folder / "scratch"),
        }

    def __call__(self, *argv):
        run = subprocess.run(list(map(str, argv)), env=self.env, cwd=self.folder, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        return run.stdout.strip()

    def start(self, stack, *argv):
        log = stack.enter_context(open(self.folder / "daemons.txt", "a"))  # noqa: SIM115
        argv = ("setpriv", "--pdeathsig=TERM", *argv)  # It must end even if the tests are killed.
        daemon = stack.enter_context(subprocess.Popen(argv, env=self.env, cwd=self.folder, stdout=log, stderr=log))
        stack.callback(daemon.terminate)

    def submit(self, array, *arguments):
        small = ("--cpus-per-task=1", "--mem=100M")
        return self("sbatch", "--parsable", f"--array={array}", *small, ROOT / "examples/eval.sbatch", *arguments)

    def drain(self):
        wait_for(lambda: not self("squeue", "--noheader"))

    def script_of(self, job, index):
        """The process of an array task's batch script, and its child."""
        number = self("squeue", "--noheader", "--format=%A", f"--jobs={job}_{index}")
        for process in Path("/proc").glob("[0-9]*"):
            try:
                argv = (process / "cmdline").read_text().split("\0")
            except OSError:
                continue
            if argv[1:] and argv[1].startswith(str(self.folder)) and f"/job{int(number):05}/" in argv[1]:
                return int(process.name), int((process / "task" / process.name / "children").read_text())
        raise AssertionError(f"{job}_{index} is not running")


@pytest.fixture
def cluster():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], "use scripts/test-slurm"
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        slurm, run = Cluster(Path(name)), Path(name) / "run"
        slurm.folder.chmod(0o755)  # As munge demands.
        for part in ("state", "spool-n1", "spool-n2"):
            (run / part).mkdir(parents=True)
        (slurm.folder / "slurm.conf").write_text(CONFIG.format(host=socket.gethostname().split(".")[0], run=run))
        slurm("ip", "link", "set", "lo", "up")
        slurm("ip", "addr", "add", "127.0.0.2/8", "dev", "lo")  # Names resolve only with an address but 127.0.0.1.
        slurm("mungekey", "-c", "-k", run / "munge.key")
        files = [f"--{kind}-file={run}/munge.{kind}" for kind in ("key", "pid", "seed")]
        slurm.start(stack, "munged", "-F", "-S", f"{run}/munge.sock", *files)
        wait_for((run / "munge.sock").exists)
        slurm.start(stack, "slurmctld", "-D")
        for node in ("n1", "n2"):
            slurm.start(stack, "slurmd", "-D", "-N", node)
        wait_for(lambda: slurm("sinfo", "--noheader", "--format=%D %T") == "2 idle")
        stack.callback(slurm.drain)
        stack.callback(slurm, "scancel", "--partition=all")
        yield slurm


def test_an_array_with_killed_shards_gives_the_summary_of_one_machine(cluster):
    folder = cluster.folder
    write_tasks(folder, TASKS)
    # Shard 1 hangs in the second step of task 5, and shard 2 in task 6.
    hung = {5: threading.Event(), 6: threading.Event()}

    def hangs_once(request):
        task = task_of(request)
        if task in hung and not hung[task].is_set() and (task == 6 or "remembered" in request.text):
            hung[task].set()
            return Stall()
        return mixed(request)

    with ModelServer(hangs_once) as server:
        arguments = (SHARDS, *command(server, "--jobs", 1, *BUDGET)[1:])
        job = cluster.submit(f"0-{SHARDS - 1}", *arguments)
        # With its batch script killed too, Slurm calls the shard failed. With smith alone, the script requeues it.
        assert hung[5].wait(400)
        for process in cluster.script_of(job, 1):
            os.kill(process, signal.SIGKILL)
        assert hung[6].wait(400)
        os.kill(cluster.script_of(job, 2)[1], signal.SIGKILL)
        cluster.drain()

        partial = summary_of(folder / "out")
        assert (partial["missing_ids"], partial["missing_shards"]) == (["5", "9", "13"], [1])
        assert "Restarts=1" in cluster("scontrol", "show", "job", f"{job}_2")
        cluster.submit("1", *arguments)
        cluster.drain()

    with ModelServer(mixed) as alone:
        assert Smith(folder)(*command(alone, *BUDGET, out="alone"), timeout=600).returncode == 0
    assert verdicts(folder / "out") == verdicts(folder / "alone")
    assert len(server.requests) == summary_of(folder / "out")["total_requests"] == len(alone.requests) + 2
    assert result_of(folder / "out", 5)["tries"] == 1
    assert set(cluster("squeue", "--noheader", "--states=all", "--format=%N").split()) == {"n1", "n2"}
    assert not (folder / "home").exists()
