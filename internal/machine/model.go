package machine

import (
	"cmp"
	"strings"
)

const unknownModel = "unknown CPU"

// modelName names the processor from whatever its architecture offers.
func modelName(f files, info cpuInfo, kinds []kind) string {
	fields := info.first
	var name string
	switch {
	case len(kinds) > 0 && kinds[0].cpus[0].part.implementer != 0:
		// Where Arm has a "model name" at all, it is only that of the architecture.
		name = armModel(f, info, kinds)
	case fields["model name"] != "":
		name = fields["model name"]
	case fields["vendor_id"] != "":
		name = fields["vendor_id"] + " " + fields["machine type"]
	case fields["isa"] != "":
		name = riscvModel(f, fields)
	default:
		// POWER, SPARC and MIPS.
		name = strings.TrimSuffix(cmp.Or(fields["cpu"], fields["cpu model"]), ", altivec supported")
	}
	// Inner spaces stay, so that the name equals the one in AFL++'s records of the same CPU.
	return cmp.Or(strings.TrimSpace(name), unknownModel)
}

func riscvModel(f files, fields map[string]string) string {
	base, _, _ := strings.Cut(fields["isa"], "_")
	vendor := map[string]string{"0x31e": "Andes ", "0x489": "SiFive ", "0x5b7": "T-Head "}[fields["mvendorid"]]
	core := cmp.Or(fields["uarch"], vendor+"RISC-V "+base)
	if board := f.deviceTree("model"); board != "" {
		return board + " (" + core + ")"
	}
	return core
}
