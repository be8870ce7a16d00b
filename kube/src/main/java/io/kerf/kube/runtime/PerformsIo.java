package io.kerf.kube.runtime;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/**
 * Marks a class, or a whole package, that may use the API server, the log and the system's clock. Whatever lacks it is a
 * decision: it takes values and returns one, and an architecture test holds it to that.
 */
@Target({ElementType.TYPE, ElementType.PACKAGE})
public @interface PerformsIo {}
