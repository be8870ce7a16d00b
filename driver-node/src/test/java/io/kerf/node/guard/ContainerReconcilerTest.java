package io.kerf.node.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.kerf.node.nri.NriContainer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ContainerReconcilerTest extends WithContainers {
    private final Map<String, NriContainer> requesting = new HashMap<>();
    private final List<String> killed = new ArrayList<>();
    private final List<String> warned = new ArrayList<>();
    private String installation = "first";
    private boolean runtimeAnswers = true;
    private boolean joinedGuarded;
    private boolean runcIsDefault = true;
    private int lists;

    @Test
    void whatRanBeforeTheGuardIsSparedByEveryLaterAgentAndWhatCameInAnOutageIsNot() throws IOException {
        agentFinds("early");
        agentFinds("early", "late");

        assertThat(killed).containsExactly("late");
        assertThat(warned).containsExactly("early UnallocatedGPUs", "late KilledForUnallocatedGPUs");
        assertThat(requesting).isEmpty();
    }

    @Test
    void aNewInstallationBeginsAnew() throws IOException {
        agentFinds();
        installation = "second";
        agentFinds("late");

        assertThat(killed).isEmpty();
    }

    @Test
    void theExemptAndThoseOfAnotherRuntimeAreLeftAlone() throws IOException {
        agentFinds();
        requesting.put("late", container("operator", "late", List.of("GPUS=all")));
        agentFinds("under-runc");

        assertThat(killed).isEmpty();
        assertThat(warned).isEmpty();
    }

    @Test
    void aContainerThatGotNoGpuIsLeftAloneWhenTheDefaultRuntimeChanges() throws IOException {
        agentFinds();
        agentFinds("under-runc");
        runcIsDefault = false;
        agentFinds("under-runc");

        assertThat(killed).isEmpty();
        assertThat(warned).isEmpty();
    }

    @Test
    void onANodeThatJoinsLaterNothingIsSparedForHavingStartedBeforeTheAgent() throws IOException {
        joinedGuarded = true;

        agentFinds("early");

        assertThat(killed).containsExactly("early");
    }

    @Test
    void whatRanUnderAnotherDriverIsSparedOnANodeThatJoinedLaterToo() throws IOException {
        joinedGuarded = true;
        new GuardCheckpoint(root.resolve("guard")).markStoodAside();

        agentFinds("early");
        agentFinds("early", "late");

        assertThat(killed).containsExactly("late");
    }

    @Test
    void aJobRunsOnUntilItOpensAGpu() throws IOException {
        agentFinds();
        open(7, "job", "/dev/zero");
        open(8, "someone-else", "/dev/null");
        ContainerReconciler reconciler = agentFinds("job");
        int listed = lists;
        reconciler.reconcile(requesting);
        assertThat(killed).isEmpty();

        open(9, "job", "/dev/null");
        reconciler.reconcile(requesting);

        assertThat(killed).containsExactly("job");
        assertThat(warned).containsExactly("job UnallocatedGPUs", "job KilledForUnallocatedGPUs");
        assertThat(lists).as("lists of pods").isEqualTo(listed);
    }

    @Test
    void aKillThatFailedIsTriedAgain() throws IOException {
        ContainerReconciler reconciler = agentFinds();
        requesting.put("late", askingForAll("late"));
        runtimeAnswers = false;
        assertThatIOException().isThrownBy(() -> reconciler.reconcile(requesting));

        runtimeAnswers = true;
        reconciler.reconcile(requesting);

        assertThat(killed).containsExactly("late");
    }

    private ContainerReconciler agentFinds(String... ids) throws IOException {
        List.of(ids).forEach(id -> requesting.put(id, askingForAll(id)));
        var reconciler =
                new ContainerReconciler("GPUS", exemptions, new GuardCheckpoint(root.resolve("guard")), new FakeNode());
        reconciler.reconcile(requesting);
        return reconciler;
    }

    private void open(int pid, String container, String device) throws IOException {
        Path descriptors = Files.createDirectories(root.resolve("proc/" + pid + "/fd"));
        Files.createSymbolicLink(descriptors.resolve("3"), Path.of(device));
        Files.writeString(descriptors.resolveSibling("cgroup"), "0::/../cri-containerd-" + container + ".scope\n");
    }

    private final class FakeNode implements NodeAccess {
        @Override
        public Pods pods() {
            lists++;
            return new Pods(installation, joinedGuarded, Set.of("early", "late", "under-runc"));
        }

        @Override
        public boolean wasGivenGpus(NriContainer container) {
            return !(runcIsDefault && container.id().equals("under-runc"));
        }

        @Override
        public List<NriContainer> usingGpus(Collection<NriContainer> containers) throws IOException {
            var onlyProc = new RuntimeGuard.Context(null, null, null, "", null, root.resolve("proc"), null, null, null);
            return new LiveNode(onlyProc, ACME).usingGpus(containers);
        }

        @Override
        public void kill(NriContainer container) throws IOException {
            if (!runtimeAnswers) {
                throw new IOException("UNAVAILABLE");
            }
            killed.add(container.id());
        }

        @Override
        public void warn(NriContainer container, String reason, String message) {
            warned.add(container.id() + " " + reason);
        }
    }
}
