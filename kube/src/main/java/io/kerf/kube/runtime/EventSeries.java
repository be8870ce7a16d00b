package io.kerf.kube.runtime;

import io.fabric8.kubernetes.api.model.ObjectReference;
import io.kerf.api.DnsNames;
import java.time.Instant;

/** A Warning that is given again and again. It is named after its subject and its reason, so no repeat adds an object. */
public record EventSeries(
        ObjectReference subject, String reason, String message, int count, Instant first, Instant last) {
    public String name() {
        return DnsNames.join(subject.getName(), DnsNames.digest(subject.getUid() + reason));
    }
}
