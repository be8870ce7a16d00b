/** The ValidatingAdmissionPolicies that the leader writes, so that the API server can apply them while no controller is up. */
@NullMarked
package io.kerf.controller.webhook.policy;

import org.jspecify.annotations.NullMarked;
