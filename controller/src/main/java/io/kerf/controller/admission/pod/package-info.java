/** The admission of pods. Start at {@link io.kerf.controller.admission.pod.PodAdmission}. */
@NullMarked
package io.kerf.controller.admission.pod;

import org.jspecify.annotations.NullMarked;
