package main

import (
	"encoding/json"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// checkOutput refuses an -o, or a redirected stdout, that would destroy results.
func checkOutput(cmd *cobra.Command, files []string, output string) error {
	var outputInfo os.FileInfo
	switch stdout, isFile := cmd.OutOrStdout().(*os.File); {
	case output == "":
		return usageErrorf("-o needs a file name")
	case output != "-":
		outputInfo, _ = os.Stat(output)
	case isFile:
		outputInfo, _ = stdout.Stat()
	}
	if outputInfo == nil || !outputInfo.Mode().IsRegular() {
		return nil
	}
	for _, file := range files {
		inputInfo, _ := os.Stat(file)
		if stdin, isFile := cmd.InOrStdin().(*os.File); file == "-" && isFile {
			inputInfo, _ = stdin.Stat()
		}
		if inputInfo != nil && os.SameFile(inputInfo, outputInfo) {
			return usageErrorf("the output is the input %s; write to another file", file)
		}
	}
	// No format is written under this name, so it is an input given to -o by mistake.
	if strings.HasSuffix(output, ".jsonl") {
		return usageErrorf("-o %s would replace a results file; write to another file", output)
	}
	return nil
}

// printJSON writes a value as one line.
func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
