package io.kerf.controller.sharegate;

/** The state of a shared device for which all that overlaps it is withdrawn from the slices. */
public enum ShareGate {
    /** Its first shares wait on a binding condition, in case a claim that overlaps them is on its way. */
    RAISING,
    /** It is in use. Further shares join without waiting. */
    OPEN,
    /** Its last share has ended and the binding condition is back, in case another is on its way. */
    CLOSING
}
