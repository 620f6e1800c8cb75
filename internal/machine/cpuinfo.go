package machine

import (
	"slices"
	"strconv"
	"strings"
)

// cpuInfo is /proc/cpuinfo, whose keys differ with the architecture. They are kept in lower case.
type cpuInfo struct {
	// first holds the first value of each key in the file.
	first map[string]string
	cpus  map[int]map[string]string
}

func parseCPUInfo(text string) cpuInfo {
	info := cpuInfo{first: map[string]string{}, cpus: map[int]map[string]string{}}
	var current map[string]string
	for line := range strings.Lines(text) {
		key, value := cutField(line)
		number := ""
		if key == "processor" || key == "cpu number" {
			number = value
		} else if rest, ok := strings.CutPrefix(key, "processor "); ok {
			// s390 has one line per CPU: "processor 3: version = 00, ..., machine = 2817".
			number, key = rest, "machine type"
			_, value, _ = strings.Cut(value, "machine = ")
		}
		if id, ok := parseCPUID(number); ok {
			if info.cpus[id] == nil {
				info.cpus[id] = map[string]string{}
			}
			current = info.cpus[id]
		}
		if info.first[key] == "" {
			info.first[key] = value
		}
		if current != nil {
			current[key] = value
		}
	}
	return info
}

func (info cpuInfo) hasFlag(flag string) bool {
	return slices.Contains(strings.Fields(info.first["flags"]), flag)
}

func (info cpuInfo) isArm() bool   { return info.first["cpu implementer"] != "" }
func (info cpuInfo) isIntel() bool { return info.first["vendor_id"] == "GenuineIntel" }

// mhz is the clock that the file gives for a CPU, or 0.
func (info cpuInfo) mhz(id int) float64 {
	for _, key := range []string{"cpu mhz static", "cpu mhz", "clock"} {
		if mhz := parseClock(strings.TrimSuffix(info.cpus[id][key], "MHz"), 1); mhz > 0 {
			return mhz
		}
	}
	return 0
}

// ratedMHz is the clock in a name such as "Core(TM) i7-1165G7 @ 2.80GHz", or 0.
func (info cpuInfo) ratedMHz() float64 {
	_, rating, _ := strings.Cut(info.first["model name"], "@")
	return parseClock(strings.TrimSuffix(rating, "GHz"), 1000)
}

func parseClock(text string, mhzPerUnit float64) float64 {
	value, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return plausibleMHz(value * mhzPerUnit)
}

// plausibleMHz gives 0 for what cannot be a clock, such as a driver's -1 read as unsigned.
func plausibleMHz(mhz float64) float64 {
	if mhz >= 1 && mhz < 100_000 {
		return mhz
	}
	return 0
}
