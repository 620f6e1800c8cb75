package machine

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxCPUs is twice the most that Linux can be built for.
const maxCPUs = 16384

// ParseCPUList reads a list in the kernel's form, such as "0-3,8". It keeps the order
// given, and the first mention of a CPU that is named twice.
func ParseCPUList(text string) ([]int, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the list of CPUs is empty; write it like 0-3,8")
	}
	var ids []int
	seen := map[int]bool{}
	mentions := 0
	for item := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstOK := parseCPUID(from)
		last, lastOK := parseCPUID(to)
		if !firstOK || !lastOK {
			return nil, fmt.Errorf("%.40q is not a CPU from 0 to %d or a range of them; write the list like 0-3,8", item, maxCPUs-1)
		}
		if first > last {
			return nil, fmt.Errorf("the range %d-%d runs backwards", first, last)
		}
		if mentions += last - first + 1; mentions > maxCPUs {
			return nil, fmt.Errorf("the list names more than %d CPUs", maxCPUs)
		}
		for id := first; id <= last; id++ {
			if !seen[id] {
				seen[id] = true
				ids = append(ids, id)
			}
		}
	}
	return ids, nil
}

// FormatCPUList is the inverse of ParseCPUList.
func FormatCPUList(ids []int) string {
	var items []string
	for start := 0; start < len(ids); {
		end := start
		for end+1 < len(ids) && ids[end+1] == ids[end]+1 {
			end++
		}
		item := strconv.Itoa(ids[start])
		if end > start {
			item += "-" + strconv.Itoa(ids[end])
		}
		items = append(items, item)
		start = end + 1
	}
	return strings.Join(items, ",")
}

func parseCPUID(text string) (int, bool) {
	id, err := strconv.ParseUint(strings.TrimSpace(text), 10, 32)
	return int(id), err == nil && id < maxCPUs
}

func setOf(ids []int) map[int]bool {
	set := make(map[int]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}
