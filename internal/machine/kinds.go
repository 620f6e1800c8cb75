package machine

import (
	"cmp"
	"slices"
)

// kindGap is the step down in speed that starts a new kind among cores of one design.
// The favoured cores of a chip lead the others by less.
const kindGap = 0.10

// tier orders designs where the kernel gives no capacities. A clock cannot: little cores may have the higher one.
type tier int

const (
	tierLowPower tier = iota - 2
	tierLittle
	tierBig
	tierPrime
)

// design is a microarchitecture. Its name is empty where nothing tells one core from another.
type design struct {
	name string
	tier tier
}

var (
	performanceCore = design{"performance", tierBig}
	efficiencyCore  = design{"efficiency", tierLittle}
	lowPowerCore    = design{"low-power", tierLowPower}
)

// kind is the CPUs of one design and about one speed.
type kind struct {
	design
	cpus []cpu
}

// classify sorts CPUs into kinds, fastest first.
func classify(f files, info cpuInfo, cpus []cpu, virtual bool) []kind {
	speed := speedMeasure(info, cpus)
	designs := intelDesigns(f)
	if len(designs) == 0 && info.isIntel() && !virtual {
		designs = intelDesignsBySMT(f, cpus)
	}
	cpus = slices.Clone(cpus)
	slices.SortStableFunc(cpus, func(a, b cpu) int { return cmp.Compare(speed(b), speed(a)) })

	var kinds []kind
	latest := map[design]int{}
	for _, c := range cpus {
		d := cmp.Or(c.part.design(), designs[c.id])
		i, seen := latest[d]
		if !seen || speed(c) < (1-kindGap)*speed(kinds[i].cpus[len(kinds[i].cpus)-1]) {
			i = len(kinds)
			latest[d] = i
			if seen && d == efficiencyCore { // Meteor Lake's counters do not tell the two apart
				d = lowPowerCore
			}
			kinds = append(kinds, kind{design: d})
		}
		kinds[i].cpus = append(kinds[i].cpus, c)
	}
	slices.SortStableFunc(kinds, func(a, b kind) int {
		x, y := a.cpus[0], b.cpus[0]
		return cmp.Or(cmp.Compare(y.capacity, x.capacity), cmp.Compare(b.tier, a.tier),
			cmp.Compare(speed(y), speed(x)), cmp.Compare(y.part.number, x.part.number))
	})
	for i := range kinds {
		kinds[i].name = cmp.Or(kinds[i].name, nameByPosition(i, len(kinds)))
	}
	return kinds
}

func nameByPosition(position, kinds int) string {
	switch {
	case kinds == 1:
		return "uniform"
	case position == 0:
		return performanceCore.name
	case position == 1:
		return efficiencyCore.name
	}
	return lowPowerCore.name
}

// speedMeasure picks the best measure that every CPU has and that tells some apart.
func speedMeasure(info cpuInfo, cpus []cpu) func(cpu) float64 {
	measures := []func(cpu) float64{
		func(c cpu) float64 { return float64(c.capacity) },
		func(c cpu) float64 { return c.maxMHz },
	}
	// Intel's rankings are in proportion to speed. AMD's only give an order.
	if info.isIntel() {
		measures = append(measures, func(c cpu) float64 { return float64(c.ranking) })
	}
	for _, measure := range measures {
		if countDistinct(cpus, measure) > 1 {
			return measure
		}
	}
	return func(cpu) float64 { return 0 }
}

// intelDesigns reads the performance counters' folders: a hybrid part has one for each design.
func intelDesigns(f files) map[int]design {
	designs := map[int]design{}
	for pmu, d := range map[string]design{"cpu_core": performanceCore, "cpu_atom": efficiencyCore, "cpu_lowpower": lowPowerCore} {
		for _, id := range f.cpuList("sys/devices/"+pmu+"/cpus", "sys/bus/event_source/devices/"+pmu+"/cpus") {
			if old, listed := designs[id]; !listed || d.tier < old.tier {
				designs[id] = d
			}
		}
	}
	return designs
}

// intelDesignsBySMT serves kernels that do not know the part is hybrid: where only some
// cores have SMT, and not because a sibling is offline, they are the performance cores.
func intelDesignsBySMT(f files, cpus []cpu) map[int]design {
	cores := countDistinct(cpus, func(c cpu) string { return c.core })
	if cores == 0 || cores == len(cpus) || 2*cores <= len(cpus) || len(f.cpuList(cpuDir+"/present")) > len(cpus) ||
		len(f.numbered(cpuDir, "cpu")) > len(cpus) {
		return nil
	}
	threads := map[string]int{}
	for _, c := range cpus {
		threads[c.core]++
	}
	designs := map[int]design{}
	for _, c := range cpus {
		designs[c.id] = performanceCore
		if threads[c.core] == 1 {
			designs[c.id] = efficiencyCore
		}
	}
	return designs
}

func (k kind) summary() CoreKind {
	var mhz float64
	for _, c := range k.cpus {
		mhz = max(mhz, c.maxMHz)
	}
	cores := countDistinct(k.cpus, func(c cpu) string { return c.core })
	return CoreKind{Name: k.name, Cores: cores, Threads: len(k.cpus), MaxMHz: known(mhz)}
}

// place orders the CPUs of an affinity mask: one thread of every core, from the fastest
// core to the slowest, then each core's second thread, and so on. It also counts the cores.
// A mask that holds none of the CPUs allows them all.
func place(kinds []kind, affinity []int) (placement []int, cores int) {
	var cpus []cpu
	for _, k := range kinds {
		cpus = append(cpus, slices.SortedFunc(slices.Values(k.cpus), func(a, b cpu) int {
			return cmp.Or(cmp.Compare(b.capacity, a.capacity), cmp.Compare(b.maxMHz, a.maxMHz),
				cmp.Compare(b.ranking, a.ranking), cmp.Compare(a.id, b.id))
		})...)
	}
	allowed := setOf(affinity)
	if slices.ContainsFunc(cpus, func(c cpu) bool { return allowed[c.id] }) {
		cpus = slices.DeleteFunc(cpus, func(c cpu) bool { return !allowed[c.id] })
	}
	rounds := [][]int{nil}
	taken := map[string]int{}
	for _, c := range cpus {
		round := taken[c.core]
		if c.core != "" {
			taken[c.core]++
		}
		if round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], c.id)
	}
	return slices.Concat(rounds...), len(rounds[0])
}
