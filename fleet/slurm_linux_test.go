package fleet_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// startCluster starts Slurm with the working nodes priced, plain, broken and busy. The node gone is a closed port.
func startCluster(s *site) {
	// Not in the test's own folder, whose name is too long for the sockets.
	private, err := os.MkdirTemp("", "slurm")
	s.check(err)
	s.Cleanup(func() { s.check(os.RemoveAll(private)) })
	s.check(os.Chmod(private, 0o755))

	s.run(0, "/usr/sbin/mungekey", "--keyfile", private+"/munge.key")
	s.daemon("/usr/sbin/munged", "--foreground", "--force", "--key-file", private+"/munge.key", "--socket", private+"/munge",
		"--pid-file", private+"/munge.pid", "--seed-file", private+"/munge.seed", "--origin", "127.0.0.1")
	s.await("munged", func() bool {
		_, err := os.Stat(private + "/munge")
		return err == nil
	})

	ports := s.closedPorts(6)
	s.write(private+"/slurm.conf", `
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=%[2]d
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=%[1]s/munge
StateSaveLocation=%[1]s/state
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdSpoolDir=%[1]s/spool-%%n
SlurmdPidFile=%[1]s/%%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=DEFAULT CPUs=2
SlurmdParameters=config_overrides
NodeName=priced NodeAddr=127.0.0.1 Port=%[3]d
NodeName=plain NodeAddr=127.0.0.1 Port=%[4]d
NodeName=broken NodeAddr=127.0.0.1 Port=%[5]d
NodeName=busy NodeAddr=127.0.0.1 Port=%[6]d
NodeName=gone NodeAddr=127.0.0.1 Port=%[7]d State=DOWN
PartitionName=all Nodes=ALL Default=YES
PartitionName=small Nodes=plain
`, private, ports[0], ports[1], ports[2], ports[3], ports[4], ports[5])
	s.env = append(s.env, "SLURM_CONF="+private+"/slurm.conf")
	s.daemon("/usr/sbin/slurmctld", "-D", "-i")
	s.awaitPort(ports[0])
	for _, node := range []string{"priced", "plain", "broken", "busy"} {
		s.daemon("/usr/sbin/slurmd", "-D", "-N", node)
	}
	s.await("four idle nodes", func() bool { return strings.Count(s.run(0, "sinfo", "-hN", "-p", "all", "-o", "%T"), "idle\n") == 4 })
	s.Cleanup(func() {
		s.run(0, "scancel", "--me")
		s.await("the jobs to end", func() bool { return s.run(0, "squeue", "-h") == "" })
	})
}

func TestSlurm(t *testing.T) {
	s := newSite(t)
	startCluster(s)
	measure := func(code int, options ...string) string {
		return s.run(code, shipped("slurm.sh"), append(options, strings.Fields("-- "+quickFlags)...)...)
	}

	// Someone else has one of busy's two CPUs, so an exclusive job cannot start there.
	other := strings.TrimSpace(s.run(0, "sbatch", "--parsable", "--nodelist=busy", "--output=/dev/null", "--wrap=exec sleep 120"))
	s.write(s.path("nodes"), "\ufeff# node price label\r\nbusy\r\ngone\r\nbroken free\r\n\r\npriced 0.5 %s\r\nplain - second\r\nmisspelt", awkwardLabel)
	out := measure(1, "-n", "nodes", "-w", "8")
	s.expectText(out, "Measured 2 of 6 nodes.", "gone failed: down", "broken failed: bench: ", "--price",
		"busy failed: its job did not start in time", "misspelt failed: not in a partition")
	s.expectStored(awkwardLabel+" at 0.5", "second")
	s.write(s.path("nodes"), "busy")
	s.expectText(s.run(143, "timeout", "--foreground", "--preserve-status", "3", shipped("slurm.sh"), "-n", "nodes"), "busy: job", "Measured 0 of 1")
	if queue := strings.TrimSpace(s.run(0, "squeue", "-h", "-o", "%i")); queue != other {
		t.Errorf("jobs %q are queued, want only %s", queue, other)
	}
	s.run(0, "scancel", other)

	s.expectText(measure(0, "-p", "small"), "Measured 1 of 1 nodes.")
	fetched, err := filepath.Glob(s.path("fleet-results/*/p*.jsonl"))
	s.check(err)
	s.run(0, s.path("dist/bench-linux-"+runtime.GOARCH), append([]string{"merge"}, fetched...)...)
	s.expectStored(awkwardLabel+" at 0.5", "second", "")

	s.write(s.path("nodes"), "plain\nplain")
	s.expectText(measure(2, "-n", "nodes"), "plain is listed twice")
	s.expectText(measure(1, "-d", "elsewhere"), "is missing")
}
