# Measures every host of an inventory and merges the records into one results file.
#
#   ansible-playbook -i inventory.ini fleet/playbook.yml
#
# docs/fleets.md lists the variables. A host that fails or cannot be reached drops out,
# and the others carry on.
- name: Measure fuzzing throughput
  hosts: all
  gather_facts: false
  vars:
    # Relative paths start from where ansible-playbook was run.
    here: "{{ lookup('ansible.builtin.env', 'PWD') }}"
    binaries: "{{ [here, bench_dist | default('dist') | expanduser] | path_join }}"
    results_file: "{{ [here, bench_results | default('benchmark-results.jsonl') | expanduser] | path_join }}"
    fetched: "{{ results_file | dirname }}/fleet-results"
    local_bench: "{{ bench_local | default(binaries ~ '/bench-linux-' ~ architectures[lookup('ansible.builtin.pipe', 'uname -m')]) }}"
    architectures: {x86_64: amd64, aarch64: arm64, arm64: arm64}
    time_limit: "{{ bench_timeout | default(1800) }}"
    missing: "{{ ansible_play_hosts_all | difference(ansible_play_hosts) | sort }}"
  tasks:
    - name: Check that the records can be merged here
      ansible.builtin.shell: "{{ local_bench | quote }} merge --help && mkdir -p {{ fetched | quote }}"
      delegate_to: localhost
      become: false
      run_once: true
      changed_when: false

    - name: Find the architecture
      ansible.builtin.command: uname -sm
      register: uname
      changed_when: false
      timeout: 120

    - name: Check that there is a binary for it
      ansible.builtin.assert:
        that: uname.stdout.split()[0] == 'Linux' and uname.stdout.split()[1] in architectures
        fail_msg: "bench measures on Linux x86_64 and aarch64, and this is {{ uname.stdout }}"
        quiet: true

    # In the home folder, because /tmp is often mounted noexec.
    - name: Make a temporary folder
      ansible.builtin.tempfile:
        state: directory
        path: "{{ bench_remote_dir | default('~') }}"
        prefix: execbench-
      register: folder

    - name: Measure in that folder
      block:
        - name: Copy the binary
          ansible.builtin.copy:
            src: "{{ binaries }}/bench-linux-{{ architectures[uname.stdout.split()[1]] }}"
            dest: "{{ folder.path }}/bench"
            mode: "0755"

        # The shell module, since the command module would expand a $ in a label.
        - name: Run the benchmark
          ansible.builtin.shell:
            chdir: "{{ folder.path }}"
            cmd: >-
              timeout -k 30 {{ time_limit | int }} ./bench --results results.jsonl
              {% if bench_label is defined %}--label={{ bench_label | string | quote }}{% endif %}
              {% if bench_price is defined %}--price={{ bench_price | string | quote }}{% endif %}
              {{ bench_args | default('') }}
          changed_when: false
          timeout: "{{ time_limit | int + 120 }}"
      always:
        # After a failure too: bench keeps the runs that it finished, and marks them.
        - name: Fetch the record
          ansible.builtin.fetch:
            src: "{{ folder.path }}/results.jsonl"
            dest: "{{ fetched }}/{{ inventory_hostname }}-{{ folder.path | basename }}.jsonl"
            flat: true
            fail_on_missing: false

        - name: Remove the temporary folder
          ansible.builtin.file:
            path: "{{ folder.path }}"
            state: absent

    - name: Report
      ansible.builtin.debug:
        msg: >-
          Measured {{ ansible_play_hosts | length }} of {{ ansible_play_hosts_all | length }} hosts.
          {%- if missing %} Failed or unreachable: {{ missing | join(', ') }}.{% endif %}
      run_once: true

    # All that was ever fetched, so that a run that was cut short is made good.
    # bench refuses the lot if one file is damaged; the sound ones then go in singly.
    - name: Merge the records
      ansible.builtin.shell: |
        merge() { {{ local_bench | quote }} merge --results {{ results_file | quote }} "$@"; }
        set -- {{ fetched | quote }}/*.jsonl
        merge "$@" && exit
        for file; do merge "$file" >/dev/null 2>&1; done
        exit 1
      delegate_to: localhost
      become: false
      run_once: true
