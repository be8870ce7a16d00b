/**
 * What a GPU is, the devices that can be made of it, and which of them overlap.
 *
 * <p>The records that name hardware write out {@code equals} and {@code hashCode}. They are the keys of all planning, and
 * without the optimising compiler the generated ones take ten times as long.
 */
@NullMarked
package io.kerf.api.device;

import org.jspecify.annotations.NullMarked;
