package machine

// Hardware and System are stored in records, so their fields and JSON keys are
// permanent: add to them, never rename. What is unknown is nil.

// Hardware identifies the CPU and what surrounds it.
type Hardware struct {
	CPUModel  string   `json:"cpu_model"`
	MaxMHz    *float64 `json:"cpu_fastest_core_mhz"`
	Threads   int      `json:"cpu_threads"`
	Cores     *int     `json:"cpu_cores"`
	Sockets   *int     `json:"cpu_sockets"`
	NUMANodes *int     `json:"numa_nodes"`
	// UsableCPUs is the default number of fuzzers: it honours the affinity mask and the cgroup quota.
	UsableCPUs   *int       `json:"cpus_usable"`
	CoreKinds    []CoreKind `json:"core_kinds"`
	MemoryBytes  *int64     `json:"memory_bytes"`
	Hypervisor   *string    `json:"hypervisor"`
	InstanceType *string    `json:"instance_type"`
}

// CoreKind is one class of core, such as the performance cores of a hybrid part.
type CoreKind struct {
	Name    string   `json:"name"`
	Cores   int      `json:"cores"`
	Threads int      `json:"threads"`
	MaxMHz  *float64 `json:"max_mhz"`
}

// System holds the software settings that move scores.
type System struct {
	Kernel    *string  `json:"kernel"`
	Container *string  `json:"container"`
	Governor  *string  `json:"governor"`
	CPUQuota  *float64 `json:"cpu_quota"`
	// Mitigations is the boot option's value, or "auto" where none is given.
	Mitigations *string `json:"mitigations"`
	// Vulnerabilities holds the kernel's status line for each flaw that affects this CPU.
	Vulnerabilities map[string]string `json:"vulnerabilities"`
	// Settings holds other tunables by name, such as "kernel.randomize_va_space".
	Settings map[string]string `json:"settings"`
}
