package io.kerf.controller.explain;

/** What a waiting pod is told. The message counts GPUs and nodes, and names no pod, claim or namespace. */
record Explanation(Reason reason, String message) {}
