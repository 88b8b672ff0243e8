package sim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim"
)

func ExampleRun() {
	scenario, err := scenarios.Load("blue-green", scenarios.Set("timing.podStart=1m"))
	if err != nil {
		log.Fatal(err)
	}
	result, err := sim.Run(context.Background(), scenario)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, result.Metrics.ClustersCreated, result.Metrics.FailedRequests)
	// Output: pass 2 0
}
