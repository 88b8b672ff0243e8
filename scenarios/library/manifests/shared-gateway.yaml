# A Gateway that a platform team runs for every namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: edge
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: public
  namespace: edge
spec:
  gatewayClassName: mesh
  listeners:
    - name: web
      protocol: HTTP
      port: 80
      allowedRoutes:
        namespaces: {from: All}
    - name: batch
      protocol: HTTP
      port: 8080
      allowedRoutes:
        namespaces: {from: All}
