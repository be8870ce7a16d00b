package io.kerf.controller.pending;

import io.kerf.kube.runtime.PerformsIo;
import java.util.Optional;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one tenant's odd pod from ending a round that serves all the waiting pods. */
@PerformsIo
public final class PodErrors {
    private static final Logger LOG = LoggerFactory.getLogger(PodErrors.class);

    private PodErrors() {}

    public static <T> Optional<T> orNothing(Supplier<Optional<T>> step) {
        try {
            return step.get();
        } catch (RuntimeException e) {
            LOG.warn("Cannot tell where a waiting pod would fit", e);
            return Optional.empty();
        }
    }
}
