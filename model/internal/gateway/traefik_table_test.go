//go:build conformance

package gateway

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// traefikTable is the routing table that Traefik's API shows.
type traefikTable struct {
	Routers map[string]struct {
		EntryPoints   []string
		Rule, Service string
		Priority      int
		Status        string
	}
	Services map[string]struct {
		LoadBalancer struct{ Servers []struct{ URL string } }
		Weighted     struct {
			Services []struct {
				Name   string
				Weight int
			}
		}
	}
}

const traefikProvider = "@kubernetesgateway"

// outcomes returns the highest priority among the routers that fit a request, and where each router with it sends
// the request. Traefik does not say which of several would win.
func (table traefikTable) outcomes(t *testing.T, entryPoint string, r request) (priority int, outcomes []string) {
	outcomes = []string{shares{"404": 1}.String()}
	for _, router := range table.Routers {
		if router.Status == "disabled" || router.Priority < priority || !slices.Contains(router.EntryPoints, entryPoint) {
			continue
		}
		expression, err := parser.ParseExpr(router.Rule) // Traefik's rules are Go expressions
		require.NoError(t, err)
		if !ruleFits(t, expression, r) {
			continue
		}
		if router.Priority > priority {
			priority, outcomes = router.Priority, nil
		}
		outcomes = append(outcomes, table.shares(router.Service).String())
	}
	return priority, outcomes
}

// shares reads a weighted service. The table holds no statuses: a member that it does not define is an invalid backend,
// which gets 500, and one with no servers gets 503. That all weights 0 give 500 is assumed, here as in the model.
func (table traefikTable) shares(name string) shares {
	members := table.Services[name+traefikProvider].Weighted.Services
	total := 0
	for _, member := range members {
		total += member.Weight
	}
	if total == 0 {
		return shares{"500": 1}
	}
	all := shares{}
	for _, member := range members {
		share := float64(member.Weight) / float64(total)
		service, defined := table.Services[member.Name+traefikProvider]
		servers := service.LoadBalancer.Servers
		switch {
		case share == 0:
		case !defined:
			all["500"] += share
		case len(servers) == 0:
			all["503"] += share
		default:
			for _, server := range servers {
				all[strings.TrimPrefix(server.URL, "http://")] += share / float64(len(servers))
			}
		}
	}
	return all
}

func ruleFits(t *testing.T, expression ast.Expr, r request) bool {
	switch e := expression.(type) {
	case *ast.ParenExpr:
		return ruleFits(t, e.X, r)
	case *ast.BinaryExpr:
		if e.Op == token.LAND {
			return ruleFits(t, e.X, r) && ruleFits(t, e.Y, r)
		}
		return ruleFits(t, e.X, r) || ruleFits(t, e.Y, r)
	}
	call := expression.(*ast.CallExpr)
	argument := func(i int) string {
		text, err := strconv.Unquote(call.Args[i].(*ast.BasicLit).Value)
		require.NoError(t, err)
		return text
	}
	switch matcher := call.Fun.(*ast.Ident).Name; matcher {
	case "Host":
		require.NotContains(t, argument(0), "*", "this test does not know how Traefik reads a wildcard in Host")
		return r.host == argument(0)
	case "HostRegexp":
		return regexp.MustCompile(argument(0)).MatchString(r.host)
	case "Path":
		return r.path == argument(0)
	case "PathPrefix":
		return strings.HasPrefix(r.path, argument(0))
	case "PathRegexp":
		return regexp.MustCompile(argument(0)).MatchString(r.path)
	case "Method":
		return argument(0) == "GET"
	case "Header":
		return false
	case "Query":
		return r.query.Get(argument(0)) == argument(1)
	default:
		require.Fail(t, "unknown matcher", matcher)
		return false
	}
}
