// Command operator runs one of the controllers of package flaws as a program.
package main

import (
	"flag"
	"log"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ctrlsim/ctrlsim/test/explore/flaws"
)

func main() {
	name, flawed := flag.String("controller", "", "the controller to run"), flag.Bool("flawed", false, "leave its flaw in")
	flag.Parse()
	ctrl.SetLogger(logr.Discard())
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
	if err == nil {
		err = flaws.Add(mgr, *name, *flawed)
	}
	if err == nil {
		err = mgr.Start(ctrl.SetupSignalHandler())
	}
	if err != nil {
		log.Fatal(err)
	}
}
