package checks

import (
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/spec"
	"github.com/raysim/raysim/scenarios"
)

// truthfulThen makes every status true under a running operator, changes something, and lets that much time pass.
func truthfulThen(wait time.Duration, changes ...func(*past)) func(*past) {
	return func(p *past) {
		p.note(history.ControllerReady{Controller: history.Operator}, history.ServeChanged{Cluster: green, Status: "RUNNING", Running: 1})
		endpointReady("true")(p)
		p.write(history.Kubernetes, greenHead, `status: {phase: Running, podIP: 10.0.0.1, conditions: [{type: Ready, status: "True"}]}`)
		p.write(history.Operator, green, `status: {observedGeneration: 1, head: {podIP: 10.0.0.1, podName: green-head}, conditions: [{type: HeadPodReady, status: "True"}]}`)
		p.setStatus(`numServeEndpoints: 1, serviceStatus: Running,
			activeServiceStatus: {trafficRoutedPercent: 100, targetCapacity: 100, applicationStatuses: {one: {status: RUNNING}}}`)
		for _, change := range changes {
			change(p)
		}
		p.now += wait
	}
}

func endpointReady(ready string) func(*past) {
	return func(p *past) {
		p.write(history.Kubernetes, echo.Sibling(object.EndpointSlice, "slice"),
			`metadata: {labels: {kubernetes.io/service-name: echo-serve-svc}}, endpoints: [{targetRef: {name: green-head}, conditions: {ready: `+ready+`}}]`)
	}
}

func writing(ref object.Ref, fields string) func(*past) {
	return func(p *past) { p.write(history.Operator, ref, fields) }
}

func noting(facts ...history.Fact) func(*past) { return func(p *past) { p.note(facts...) } }

func laggingWatch(p *past) {
	p.scenario.Steps = []scenarios.Step{{Fault: &spec.Fault{Kind: spec.WatchLag}}}
	p.note(history.StepBegan{}, history.FaultBegan{})
}

var (
	noEndpoint = endpointReady("false")
	failing    = noting(history.Reconciled{Controller: history.Operator, Loop: "rayservice", Key: "default/echo", Error: "no head"})

	statusExamples = []example{
		atEnd(pass, "agreed", truthfulThen(time.Hour)),
		atEnd(pass, "agreed", truthfulThen(noticeTime, noEndpoint)),
		atEnd(fail, "gave numServeEndpoints as 1, with 0 ready endpoints", truthfulThen(noticeTime+time.Second, noEndpoint)),
		atEnd(fail, "said that Ready was true", truthfulThen(time.Minute, noEndpoint, writing(echo, `status: {numServeEndpoints: 0}`))),
		atEnd(warn, "numServeEndpoints", truthfulThen(time.Minute, noEndpoint, failing)),
		atEnd(pass, "agreed", truthfulThen(time.Hour, noEndpoint, noting(history.ControllerStopped{Controller: history.Operator}))),
		atEnd(pass, "agreed", truthfulThen(time.Hour, noEndpoint, laggingWatch)),
		atEnd(fail, "numServeEndpoints", truthfulThen(2*time.Minute, noEndpoint, laggingWatch, noting(history.FaultEnded{}))),
		atEnd(pass, "agreed", truthfulThen(time.Minute, noEndpoint, func(p *past) { p.record.Use(history.Delay{Key: "apiCall", Max: 2 * time.Second}) })),
		atEnd(fail, "as 0, at generation 2", truthfulThen(time.Minute, writing(echo, `metadata: {generation: 2}`))),
		atEnd(fail, "does not exist", truthfulThen(time.Minute, writing(echo, `status: {activeServiceStatus: {rayClusterName: red, targetCapacity: null}}`))),
		atEnd(fail, "said that UpgradeInProgress was true", truthfulThen(time.Minute,
			writing(echo, `status: {conditions: [{type: Ready, status: "True"}, {type: UpgradeInProgress, status: "True"}]}`))),
		atEnd(fail, "selected blue", truthfulThen(time.Minute, writing(serveService, `spec: {selector: {ray.io/cluster: blue}}`))),
		atEnd(fail, "was UNHEALTHY", truthfulThen(time.Minute, noting(history.ServeChanged{Cluster: green, Status: "UNHEALTHY"}))),
		atEnd(fail, "while the route sent it 100%", truthfulThen(time.Minute, writing(echo, `status: {activeServiceStatus: {trafficRoutedPercent: 90}}`))),
		atEnd(fail, "while Serve had 100%", truthfulThen(time.Minute, writing(echo, `status: {activeServiceStatus: {targetCapacity: 50}}`))),
		atEnd(fail, "readyWorkerReplicas as 2", truthfulThen(time.Minute, writing(green, `status: {readyWorkerReplicas: 2}`))),
		atEnd(fail, "said that HeadPodReady was true", truthfulThen(time.Minute, writing(greenHead, `status: {conditions: []}`))),
	}
)
