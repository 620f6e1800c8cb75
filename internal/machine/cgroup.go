package machine

import (
	"path"
	"slices"
	"strings"
	"time"
)

// cgroupMount shows the part of a hierarchy under root at the folder point.
type cgroupMount struct {
	root, point string
	unified     bool
}

// findCgroups lists the folders of this process's CPU cgroup and of every ancestor in
// sight, in both versions: the one that lacks the controller has no limits to read.
func findCgroups(f files) []string {
	v1, v2 := "/", "/"
	for line := range strings.Lines(f.text("proc/self/cgroup")) {
		switch fields := strings.SplitN(strings.TrimRight(line, "\r\n"), ":", 3); {
		case len(fields) < 3:
		case fields[1] == "":
			v2 = fields[2]
		case hasCPUController(fields[1]):
			v1 = fields[2]
		}
	}
	mounts := parseCgroupMounts(f.text("proc/self/mountinfo"))
	if len(mounts) == 0 {
		mounts = []cgroupMount{{"/", "/sys/fs/cgroup", true}, {"/", "/sys/fs/cgroup/cpu", false}, {"/", "/sys/fs/cgroup/cpu,cpuacct", false}}
	}
	return slices.Concat(ancestry(f, mounts, v1, false), ancestry(f, mounts, v2, true))
}

func hasCPUController(list string) bool { return slices.Contains(strings.Split(list, ","), "cpu") }

// ancestry returns a cgroup's folder and those above it, through the mount that shows most of them.
func ancestry(f files, mounts []cgroupMount, cgroup string, unified bool) []string {
	var best []string
	for _, mount := range mounts {
		below, inside := strings.CutPrefix(cgroup+"/", strings.TrimSuffix(mount.root, "/")+"/")
		// A cgroup outside this process's cgroup namespace is shown with "..".
		if mount.unified != unified || !inside || slices.Contains(strings.Split(below, "/"), "..") {
			continue
		}
		var dirs []string
		for below = path.Clean("/" + below); ; below = path.Dir(below) {
			if dir := path.Join("/", mount.point, below)[1:]; f.exists(dir) {
				dirs = append(dirs, dir)
			}
			if below == "/" {
				break
			}
		}
		if len(dirs) > len(best) {
			best = dirs
		}
	}
	return best
}

// parseCgroupMounts reads mountinfo: "id parent device root point options [tags] - type source options".
func parseCgroupMounts(mountinfo string) []cgroupMount {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	var mounts []cgroupMount
	for line := range strings.Lines(mountinfo) {
		before, after, _ := strings.Cut(line, " - ")
		place, filesystem := strings.Fields(before), strings.Fields(after)
		if len(place) < 5 || len(filesystem) < 2 {
			continue
		}
		mount := cgroupMount{unescape(place[3]), unescape(place[4]), filesystem[0] == "cgroup2"}
		if mount.unified || filesystem[0] == "cgroup" && hasCPUController(filesystem[len(filesystem)-1]) {
			// A later mount hides an earlier one at the same point.
			mounts = slices.DeleteFunc(mounts, func(old cgroupMount) bool { return old.point == mount.point })
			mounts = append(mounts, mount)
		}
	}
	return mounts
}

// cpuQuota is the tightest limit of the cgroups, in CPUs, or 0 if there is none.
func cpuQuota(f files, cgroups []string) float64 {
	var tightest float64
	for _, dir := range cgroups {
		quota, period := f.number(dir+"/cpu.cfs_quota_us"), f.number(dir+"/cpu.cfs_period_us")
		if limit := strings.Fields(f.text(dir + "/cpu.max")); len(limit) == 2 {
			quota, period = parseCount(limit[0]), parseCount(limit[1])
		}
		if cpus := float64(quota) / float64(period); quota > 0 && period > 0 && (tightest == 0 || cpus < tightest) {
			tightest = cpus
		}
	}
	return tightest
}

// throttledTime adds up the cgroups' counters: each counts only the stalls of its own limit.
func throttledTime(f files, cgroups []string) *time.Duration {
	var total time.Duration
	counted := false
	for _, dir := range cgroups {
		for line := range strings.Lines(f.text(dir + "/cpu.stat")) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
			switch key {
			case "throttled_usec":
				total, counted = total+time.Duration(parseCount(value))*time.Microsecond, true
			case "throttled_time":
				total, counted = total+time.Duration(parseCount(value)), true
			}
		}
	}
	if !counted {
		return nil
	}
	return &total
}
