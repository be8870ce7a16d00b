package io.kerf.e2e.harness;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Runs a class's tests on a cluster with Kerf installed. Classes that want the same cluster share one.
 *
 * <p>Tests take any of {@link Cluster}, {@link Namespace}, {@link Node} and {@link Hardware} as parameters. After each test its
 * namespace is emptied and the GPUClasses it made are deleted; any other change is the test's to undo.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(ClusterExtension.class)
public @interface OnCluster {
    /**
     * A cluster whose first node has no GPU, for the classes that bring a {@link #node} of their own. The pod of Kerf's
     * check is placed as the controller is, and must keep off the nodes that other classes reboot. These classes leave the
     * controller alone and keep the processors busy, so it has one replica.
     */
    String CONTROL_PLANE = "--gpus none -- --set controller.nodeSelector.kubernetes\\.io/hostname=node-1"
            + " --set controller.replicas=1";

    /**
     * The like with Kubernetes' default gates, and with leave to reboot for a layout, as kured does it. The first node's
     * GPUs are for the classes that need the whole cluster.
     */
    String DEFAULT_GATES_CONTROL_PLANE = "--gpus h100:2 --gates default -- --set layouts.reboot.enabled=true"
            + " --set layouts.reboot.command={touch,/run/reboot-required} --set controller.replicas=1";

    /** Only one of them at a time is published with counters. */
    String TWO_NODES = "--gpus h100:2 --nodes 2 -- --set controller.maxPartitionableNodes=1";

    /** Device Plugin mode, with no DRA API. The pod of Kerf's check keeps off the nodes that come and go. */
    String WITHOUT_DRA = "--gpus a30:1 --gates off -- --values examples/device-plugin/values.yaml"
            + " --values hack/e2e/src/test/resources/mixed-strategy.yaml"
            + " --set controller.nodeSelector.kubernetes\\.io/hostname=node-1";

    /** The arguments of {@code hack/cluster up}, separated by spaces. */
    String value() default "--gpus h100:2";

    /**
     * The options of {@code hack/cluster add}, for a class that needs only one node. It gets a new one, and runs beside
     * the other such classes. Its pods run only there, and its {@link Cluster} stands for that node. It must leave
     * Kerf's release and controller alone, and keep its GPUClasses to its own GPUs, under names of its own.
     */
    String node() default "";

    /** Whether the class leaves its cluster unfit for others. JUnit's {@code Order} sorts several of these. */
    boolean last() default false;
}
