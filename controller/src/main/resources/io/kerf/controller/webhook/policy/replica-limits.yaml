# ReplicaPolicy puts the variable `pools` in front. Each is a NodePool: '-' is an absent label, '/name' the node's name,
# and a key without values may have any. Taints are left out, since queues and admission plugins add tolerations later.
failurePolicy: Ignore
matchConstraints:
  resourceRules:
    - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    - {apiGroups: [""], apiVersions: [v1], resources: [replicationcontrollers], operations: [CREATE, UPDATE]}
    - apiGroups: [apps, batch]
      apiVersions: [v1]
      resources: [deployments, replicasets, statefulsets, daemonsets, jobs, cronjobs]
      operations: [CREATE, UPDATE]
matchConditions:
  # What exists can still be scaled, paused and deleted.
  - name: has-a-new-template
    expression: >-
      oldObject == null || dyn(object).spec.?jobTemplate.?spec.orValue(dyn(object).spec).?template.?spec !=
        dyn(oldObject).spec.?jobTemplate.?spec.orValue(dyn(oldObject).spec).?template.?spec
variables:
  - name: pod
    expression: dyn(object).spec.?jobTemplate.?spec.orValue(dyn(object).spec).?template.?spec.orValue(dyn(object).spec)
  - name: containers
    expression: variables.pod.?containers.orValue([]) + variables.pod.?initContainers.orValue([])
  - name: terms
    expression: variables.pod.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms.orValue([])
  - name: reachable
    expression: >-
      variables.pools.filter(pool,
        (variables.pod.?nodeName.orValue('') == '' || pool.labels['/name'] == [] || variables.pod.nodeName in pool.labels['/name']) &&
        variables.pod.?nodeSelector.orValue({}).all(key,
          key in pool.labels && (pool.labels[key] == [] || variables.pod.nodeSelector[key] in pool.labels[key])) &&
        (variables.terms == [] || variables.terms.exists(term,
          term.?matchFields.orValue([]).all(test, pool.labels['/name'] == [] ||
            pool.labels['/name'].exists(name, (name in test.values) == (test.operator == 'In'))) &&
          term.?matchExpressions.orValue([]).all(test, pool.labels[?test.key].orValue(['-']) == [] ||
            pool.labels[?test.key].orValue(['-']).exists(value,
              test.operator in ['In', 'NotIn'] ? (value in test.values) == (test.operator == 'In') :
              test.operator in ['Exists', 'DoesNotExist'] ? (value != '-') == (test.operator == 'Exists') :
              value.matches('^[0-9]{1,18}$') &&
                (test.operator == 'Gt' ? int(value) > int(test.values[0]) : int(value) < int(test.values[0])))))))
  # A capacity of 0 says nothing: a restart of the kubelet leaves that until the plugin is back.
  - name: refusals
    expression: >-
      variables.containers.map(c, c.?resources.?limits.orValue({}).filter(name,
        name in variables.limited && quantity(string(c.resources.limits[name])).asInteger() > 1 &&
        variables.reachable.exists(pool, name in pool.limited) &&
        !variables.reachable.exists(pool, name in pool.capacity &&
          (pool.capacity[name] == 0 || pool.capacity[name] >= quantity(string(c.resources.limits[name])).asInteger()))
      ).map(name, 'container ' + string(c.name) + ' asks for ' + string(c.resources.limits[name]) + ' of ' + string(name))
      ).filter(some, some != [])
validations:
  - expression: variables.refusals == []
    messageExpression: >-
      string(variables.refusals[0][0]) + ', but every node that it could run on shares its GPUs and gives a container at most 1' +
      ' (MPS, or time-slicing with failRequestsGreaterThanOne); ask for 1, or select nodes that give more'
