package machine

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// cpu is one online hardware thread.
type cpu struct {
	id int
	// core and socket are equal among the CPUs that share one, and empty if unknown.
	core, socket string
	// policy is the folder of the CPU's cpufreq files.
	policy string
	maxMHz float64
	// capacity is the scheduler's measure of speed, in which the fastest CPU has 1024.
	capacity int64
	// ranking is the firmware's measure of speed, which tells favoured cores from the rest.
	ranking int64
	part    armPart
}

// readCPUs describes the online CPUs. Those in the affinity mask are among them, whatever
// the files say: a container may be shown made-up ones.
func readCPUs(f files, info cpuInfo, affinity []int) []cpu {
	ids := slices.Concat(onlineCPUs(f, info), affinity)
	slices.Sort(ids)
	ids = slices.Compact(ids)
	policies := cpufreqPolicies(f)
	cpus := make([]cpu, len(ids))
	for i, id := range ids {
		c := cpu{id: id, policy: cmp.Or(policies[id], cpuFile(id, "cpufreq"))}
		c.core, c.socket = locate(f, info, id)
		c.maxMHz = megahertz(f, c.policy+"/cpuinfo_max_freq")
		c.capacity = f.number(cpuFile(id, "cpu_capacity"))
		c.part = readArmPart(f, info, id)
		// On Arm the capacity says the same, and reading CPPC is a slow call into the firmware.
		if !info.isArm() {
			c.ranking = f.number(c.policy+"/amd_pstate_prefcore_ranking", cpuFile(id, "acpi_cppc/highest_perf"))
		}
		cpus[i] = c
	}
	return cpus
}

func onlineCPUs(f files, info cpuInfo) []int {
	if ids := f.cpuList(cpuDir + "/online"); ids != nil {
		return ids
	}
	if len(info.cpus) > 0 {
		return slices.Collect(maps.Keys(info.cpus))
	}
	return slices.DeleteFunc(f.numbered(cpuDir, "cpu"), func(id int) bool { return f.text(cpuFile(id, "online")) == "0" })
}

// cpufreqPolicies maps CPUs to their policy folders without the links, which a copy may have lost.
func cpufreqPolicies(f files) map[int]string {
	policies := map[int]string{}
	for _, n := range f.numbered(cpuDir+"/cpufreq", "policy") {
		dir := cpuDir + "/cpufreq/policy" + strconv.Itoa(n)
		policies[n] = dir
		members := strings.Fields(f.text(dir+"/related_cpus", dir+"/affected_cpus"))
		ids, _ := ParseCPUList(strings.Join(members, ","))
		for _, id := range ids {
			policies[id] = dir
		}
	}
	return policies
}

// locate names a CPU's core and socket. The lists of siblings come first because ids
// are -1 on some architectures and repeat from cluster to cluster on others.
func locate(f files, info cpuInfo, id int) (core, socket string) {
	dir := cpuFile(id, "topology/")
	socket = cmp.Or(
		f.text(dir+"core_siblings_list", dir+"package_cpus_list", dir+"core_siblings", dir+"package_cpus", dir+"physical_package_id"),
		info.cpus[id]["physical id"], info.cpus[id]["package"])
	core = f.text(dir+"thread_siblings_list", dir+"core_cpus_list", dir+"thread_siblings", dir+"core_cpus")
	if core == "" {
		if coreID := cmp.Or(f.text(dir+"core_id"), info.cpus[id]["core id"], info.cpus[id]["core"]); coreID != "" {
			core = socket + "/" + coreID
		}
	}
	return core, socket
}

// countDistinct counts the values of a property, or gives 0 if any CPU lacks it.
func countDistinct[T comparable](cpus []cpu, property func(cpu) T) int {
	values := map[T]bool{}
	for _, c := range cpus {
		values[property(c)] = true
	}
	var unknown T
	if values[unknown] {
		return 0
	}
	return len(values)
}

// packagesAreClusters reports whether an Arm machine is one chip. Before Linux 6.0, each
// cluster in a device tree was shown as a package. Real sockets are alike and have their own memory.
func packagesAreClusters(f files, hardware *Hardware, kinds []kind) bool {
	if len(kinds) > 1 {
		return true
	}
	if hardware.Hypervisor != nil {
		return false
	}
	return hardware.NUMANodes == nil || *hardware.NUMANodes == 1 && f.deviceTree("model") != ""
}

// megahertz reads a cpufreq file, which is in kHz.
func megahertz(f files, name string) float64 { return plausibleMHz(float64(f.number(name)) / 1000) }

// highestMHz is cpufreq's limit for the fastest core. Without cpufreq it is the best clock stated elsewhere.
func highestMHz(f files, info cpuInfo, cpus []cpu) float64 {
	var limit, stated float64
	for _, c := range cpus {
		limit, stated = max(limit, c.maxMHz), max(stated, info.mhz(c.id))
	}
	if limit == 0 && info.isArm() && len(cpus) > 0 {
		cppc := func(name string) float64 { return float64(f.number(cpuFile(cpus[0].id, "acpi_cppc/"+name))) }
		limit = plausibleMHz(cppc("nominal_freq") * cppc("highest_perf") / cppc("nominal_perf"))
	}
	// An idle core shows less than its rating.
	return cmp.Or(limit, max(stated, info.ratedMHz()))
}

func memoryBytes(f files) int64 {
	kilobytes := parseCount(strings.TrimSuffix(parseFields(f.text("proc/meminfo"))["memtotal"], " kB"))
	if kilobytes >= 1<<53 {
		return 0
	}
	return kilobytes << 10
}
