package main

import "runtime/debug"

// releaseVersion is set by the linker in a release.
var releaseVersion string

// version identifies this build.
func version() string {
	if releaseVersion != "" {
		return releaseVersion
	}
	info, _ := debug.ReadBuildInfo()
	return buildVersion(info)
}

// buildVersion is what the go command derived from the checkout: a tag, or else the
// commit's time and hash, with "+dirty" for uncommitted changes. go run records neither.
func buildVersion(info *debug.BuildInfo) string {
	if info == nil || info.Main.Version == "" || info.Main.Version == "(devel)" {
		return "devel"
	}
	return info.Main.Version
}
