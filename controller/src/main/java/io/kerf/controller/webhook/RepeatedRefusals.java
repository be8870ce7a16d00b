package io.kerf.controller.webhook;

import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.webhook.server.AdmissionRequest;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;

/**
 * Says when a refusal is worth a request to the API server. One {@code kubectl apply} may hold a pod and the class or
 * quota that it needs, and outrun the watch. But an owner that has been refused alike before is one that tries again,
 * as a Job does without end, and for it the watch is soon enough.
 */
final class RepeatedRefusals {
    private static final int MOST = 1024;

    private final SequencedSet<List<Object>> seen = new LinkedHashSet<>();

    /** Whether the response is a refusal that the object's owner, if it has one, has not had yet. */
    boolean isNew(AdmissionRequest request, AdmissionResponse response) {
        if (!(response instanceof AdmissionResponse.Denied(String message))) {
            return false;
        }
        String owner = request.object().at("/metadata/ownerReferences/0/uid").asString("");
        // Hashes, since a tenant chooses the length of both.
        return owner.isEmpty() || add(List.of(request.namespace(), owner.hashCode(), message.hashCode()));
    }

    private synchronized boolean add(List<Object> refusal) {
        if (seen.size() > MOST) {
            seen.removeFirst();
        }
        return seen.add(refusal);
    }
}
