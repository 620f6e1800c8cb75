//go:build !linux

package machine

func affinityMask() []int { return nil }
