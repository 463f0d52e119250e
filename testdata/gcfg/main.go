// Prints, as JSON, what gcfg reads from the vSphere and GCP settings on standard input.
package main

import (
	"encoding/json"
	"log"
	"os"

	"gopkg.in/gcfg.v1"
)

func main() {
	var config struct {
		Global struct {
			Subnetwork string `gcfg:"subnetwork-name"`
		}
		Workspace     struct{ Folder string }
		VirtualCenter map[string]*struct{ Datacenters string }
	}
	if err := gcfg.FatalOnly(gcfg.ReadInto(&config, os.Stdin)); err != nil {
		log.Fatal(err)
	}
	json.NewEncoder(os.Stdout).Encode(config)
}
