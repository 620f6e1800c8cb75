package fleet_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestPlaybook(t *testing.T) {
	s := newSite(t)
	private, remote := t.TempDir(), t.TempDir()
	ports := s.closedPorts(2)
	for _, key := range []string{"host", "user"} {
		s.run(0, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(private, key))
	}
	s.write(private+"/sshd_config", `
ListenAddress 127.0.0.1:%[2]d
HostKey %[1]s/host
AuthorizedKeysFile %[1]s/user.pub
AuthenticationMethods publickey
PermitRootLogin prohibit-password
PermitUserRC no
StrictModes no
PidFile none
SetEnv HOME=%[1]s
Subsystem sftp internal-sftp
`, private, ports[0])
	s.daemon("/usr/sbin/sshd", "-D", "-e", "-f", private+"/sshd_config")
	s.awaitPort(ports[0])

	s.write(s.path("ansible.cfg"), `
[defaults]
home = %[1]s/ansible
remote_tmp = %[1]s/remote
interpreter_python = /usr/bin/python3
private_key_file = %[1]s/user
[ssh_connection]
pipelining = true
ssh_args = -F none -o IdentitiesOnly=yes -o IdentityAgent=none -o StrictHostKeyChecking=accept-new -o UserKnownHostsFile=%[1]s/known_hosts
`, private)
	s.env = append(s.env, "ANSIBLE_CONFIG="+s.path("ansible.cfg"))
	// The bad hosts come first: it is the first host that runs the steps for all.
	s.write(s.path("inventory.yml"), `
all:
  vars: {ansible_host: 127.0.0.1, ansible_port: %d, bench_remote_dir: %q, bench_args: %q}
  hosts:
    gone: {ansible_port: %d}
    broken: {bench_price: free}
    priced: {bench_label: %q, bench_price: 0.5}
    plain:
`, ports[0], remote, quickFlags, ports[1], awkwardLabel)

	const someFailed, someUnreachable = 2, 4
	out := s.run(someUnreachable, "ansible-playbook", "-i", "inventory.yml", shipped("playbook.yml"))
	s.expectText(out, "Measured 2 of 4 hosts", "Failed or unreachable: broken, gone.", "--price")
	s.expectStored(awkwardLabel+" at 0.5", "")

	// Each further run merges the earlier files again.
	again := []string{"-i", "inventory.yml", "--limit", "plain", "-e", "bench_label=again", shipped("playbook.yml")}
	s.run(0, "ansible-playbook", again...)
	s.expectStored(awkwardLabel+" at 0.5", "", "again")

	s.write(s.path("fleet-results/cut-short.jsonl"), `{"schema": 1, "id": "`)
	s.expectText(s.run(someFailed, "ansible-playbook", again...), "cut-short.jsonl")
	s.expectStored(awkwardLabel+" at 0.5", "", "again", "again")

	if left, err := os.ReadDir(remote); err != nil || len(left) > 0 {
		t.Errorf("left on the hosts: %v, %v", left, err)
	}
}
