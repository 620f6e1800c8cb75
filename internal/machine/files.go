package machine

import (
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

const (
	cpuDir = "sys/devices/system/cpu"
	// maxFileBytes leaves room for the /proc/cpuinfo of maxCPUs processors.
	maxFileBytes = 64 << 20
)

// files reads a machine's root folder. What is missing, unreadable or malformed reads as the zero value.
type files struct{ root fs.FS }

func (f files) stat(name string) fs.FileInfo {
	if f.root == nil {
		return nil
	}
	info, err := fs.Stat(f.root, name)
	if err != nil {
		return nil
	}
	return info
}

func (f files) exists(name string) bool { return f.stat(name) != nil }

// text returns the first of the files that has any, without surrounding space or the device tree's final NUL.
func (f files) text(names ...string) string {
	for _, name := range names {
		// Opening a pipe that was left in a snapshot would block.
		if info := f.stat(name); info == nil || !info.Mode().IsRegular() {
			continue
		}
		file, err := f.root.Open(name)
		if err != nil {
			continue
		}
		data, err := io.ReadAll(io.LimitReader(file, maxFileBytes))
		_ = file.Close() // it was only read
		if text := strings.Trim(string(data), " \t\r\n\x00\ufeff"); err == nil && text != "" {
			return text
		}
	}
	return ""
}

func (f files) number(names ...string) int64 { return parseCount(f.text(names...)) }

func (f files) cpuList(names ...string) []int {
	ids, _ := ParseCPUList(f.text(names...))
	return ids
}

func (f files) list(dir string) []string {
	if info := f.stat(dir); info == nil || !info.IsDir() {
		return nil
	}
	entries, _ := fs.ReadDir(f.root, dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// numbered returns, in order, each N for which dir has an entry called prefixN.
func (f files) numbered(dir, prefix string) []int {
	var ids []int
	for _, name := range f.list(dir) {
		if digits, ok := strings.CutPrefix(name, prefix); ok {
			if id, ok := parseCPUID(digits); ok {
				ids = append(ids, id)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (f files) dmi(name string) string {
	return f.text("sys/class/dmi/id/"+name, "sys/devices/virtual/dmi/id/"+name)
}

func (f files) deviceTree(name string) string {
	return f.text("sys/firmware/devicetree/base/"+name, "proc/device-tree/"+name)
}

func cpuFile(id int, name string) string { return cpuDir + "/cpu" + strconv.Itoa(id) + "/" + name }

// parseCount reads a whole number; anything negative or malformed is 0.
func parseCount(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0
	}
	return max(n, 0)
}

// cutField splits a "Key : value" line, and gives the key in lower case.
func cutField(line string) (key, value string) {
	key, value, _ = strings.Cut(line, ":")
	return strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
}

func parseFields(text string) map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(text) {
		key, value := cutField(line)
		fields[key] = value
	}
	return fields
}
