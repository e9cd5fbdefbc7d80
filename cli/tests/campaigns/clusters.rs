//! `launch`, against real Slurm and a real Kubernetes API server, both on loopback.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::Value;

use super::study::{BUSY, BUSY_RUNS, SMALL, Study, eventually, shared};
use crate::support::exits;

#[test]
fn a_dry_run_shows_what_would_be_submitted_and_no_secret() {
    let study = Study::new(&format!("name = \"it's: $odd\"\n{BUSY}"));
    let options =
        "--workers 7 --partition p --account a --time 1:00:00 --listen 127.0.0.1 --dry-run";
    let (script, _) = study.exits(0, &format!("launch slurm c.toml {options} -- --qos=q"));
    for passed in ["--partition=p", "--account=a", "--time=1:00:00", "--qos=q", "--requeue"] {
        assert_eq!(script.matches(passed).count(), 2, "{passed} in {script}");
    }
    assert!(script.contains("--array=1-7") && script.contains("--dependency=after:"));
    let job = |name: &str| {
        let mut shell = Command::new("sh");
        shell.arg(study.path(&format!("results/it's: $odd/slurm/{name}.sh")));
        study.start(shell)
    };
    study.write("c.toml", "edited while the jobs wait");
    [job("worker"), job("coordinator")].into_iter().for_each(|job| drop(job.exits(0)));
    study.assert_calm("results/it's: $odd");

    let (path, hints) = study.exits(0, "launch kubernetes quickstart.toml -o k --dry-run");
    let token = study.json("k/journal/identity.json")["token"].as_str().unwrap().to_owned();
    assert!(path == "k/kubernetes/campaign.yaml\n" && !hints.contains(&token));
    assert_eq!(study.path(path.trim()).metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
#[ignore = "needs root on Debian, to start Slurm"]
fn a_campaign_under_slurm_survives_a_cancelled_worker_and_a_requeued_coordinator() {
    struct Cluster(tempfile::TempDir);
    impl Cluster {
        fn script(&self, verb: &str) -> Command {
            let mut command = Command::new("bash");
            command.arg(shared("tools/local-slurm")).arg(verb).arg(self.0.path());
            command
        }
    }
    impl Drop for Cluster {
        fn drop(&mut self) {
            self.script("down").status().ok();
        }
    }
    // Slurm can take two seconds to stop a job, and the campaign must outlast that by far.
    let study = Study::new(&BUSY.replace("repetitions = 100", "repetitions = 5000"));
    let cluster = Cluster(tempfile::tempdir().unwrap());
    study.start(cluster.script("up")).exits(0);
    let configuration = cluster.0.path().join("slurm.conf");
    let slurm = |line: String| {
        let mut words = line.split_whitespace();
        exits(0, Command::new(words.next().unwrap()).args(words).env("SLURM_CONF", &configuration))
            .0
    };

    let line =
        "launch slurm c.toml -o out --workers 3 --listen 127.0.0.1:0 --partition main --time 10";
    let (submitted, _) = exits(0, study.command(line).env("SLURM_CONF", &configuration));
    let jobs: Vec<&str> = submitted.lines().map(|line| line.rsplit(' ').next().unwrap()).collect();
    let log =
        |name: String| fs::read_to_string(study.path("out/slurm").join(name)).unwrap_or_default();
    eventually("the first worker", || log(format!("worker-{}-1.log", jobs[1])).contains("joined"));
    study.progresses(2000);
    slurm(format!("scancel {}_1", jobs[1]));
    slurm(format!("scontrol requeue {}", jobs[0]));
    eventually("the jobs to end", || slurm("squeue -h".to_owned()).is_empty());

    let coordinator = log(format!("coordinator-{}.log", jobs[0]));
    let starts: Vec<&str> = coordinator.lines().filter(|line| line.contains("listening")).collect();
    assert!(
        starts.len() == 2 && !starts[1].contains(&format!("done={}", 50 * BUSY_RUNS)),
        "{coordinator}"
    );
    assert!(log(format!("worker-{}-1.log", jobs[1])).contains("CANCELLED"));
    study.exits(0, "run c.toml -o calm");
    study.assert_tables("out", &study.tables("calm"));
}

/// A stand-in for pods: what a container would find mounted, taken from the API server's objects.
fn mount(study: &Study, objects: &[Value], job: &Value, root: &str) -> Vec<String> {
    use base64::Engine;
    let pod = &job["spec"]["template"]["spec"];
    let (container, list) =
        (&pod["containers"][0], |value: &Value| value.as_array().unwrap().clone());
    for mount in list(&container["volumeMounts"]) {
        let folder = study.path(&format!("{root}{}", mount["mountPath"].as_str().unwrap()));
        fs::create_dir_all(&folder).unwrap();
        let copy = |kind: &str, name: &Value, field: &str, items: &Value| {
            let object =
                objects.iter().find(|it| it["kind"] == kind && it["metadata"]["name"] == *name);
            for item in list(items) {
                let encoded =
                    object.unwrap()[field][item["key"].as_str().unwrap()].as_str().unwrap();
                let bytes = base64::prelude::BASE64_STANDARD.decode(encoded).unwrap();
                fs::write(folder.join(item["path"].as_str().unwrap()), bytes).unwrap();
            }
        };
        let volume =
            list(&pod["volumes"]).into_iter().find(|it| it["name"] == mount["name"]).unwrap();
        if let Some(secret) = volume.get("secret") {
            copy("Secret", &secret["secretName"], "data", &secret["items"]);
        }
        for source in volume["projected"]["sources"].as_array().into_iter().flatten() {
            copy(
                "ConfigMap",
                &source["configMap"]["name"],
                "binaryData",
                &source["configMap"]["items"],
            );
        }
    }
    let rooted =
        |word: &str| if word.starts_with('/') { format!("{root}{word}") } else { word.to_owned() };
    list(&container["args"]).iter().map(|word| rooted(word.as_str().unwrap())).collect()
}

#[test]
#[ignore = "needs etcd, kube-apiserver, kubectl and openssl"]
fn a_kubernetes_api_server_accepts_the_manifests_and_they_hold_the_campaign() {
    // Enough text that does not compress for the plan to need several ConfigMaps.
    let noise = (0..20_000u32).map(|line| format!("# {}\n", statemill_campaign::Id::of(&line)));
    let study = Study::new(&format!("name = '1 Odd: name'\n{BUSY}\n{}", noise.collect::<String>()));
    let free = [(); 4].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [client, peer, api, grpc] = free.map(|listener| listener.local_addr().unwrap().port());
    let tool = |line: &str| {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(study.path("")).env("KUBECONFIG", study.path("config"));
        command.env("HOME", study.path(""));
        command
    };
    let (client, peer) = (format!("http://127.0.0.1:{client}"), format!("http://127.0.0.1:{peer}"));
    let _etcd = study.start(tool(&format!(
        "etcd --data-dir etcd --listen-client-urls {client} --advertise-client-urls {client}
         --listen-peer-urls {peer} --initial-advertise-peer-urls {peer} --initial-cluster default={peer}"
    )));
    exits(0, &mut tool("openssl genrsa -out accounts.key 2048"));
    let token = statemill_proto::Identity::generate().unwrap().access(Vec::new()).token;
    study.write("tokens.csv", &format!("{token},tester,1,system:masters\n"));
    let _server = study.start(tool(&format!(
        "kube-apiserver --etcd-servers {client} --bind-address 127.0.0.1 --secure-port {api}
         --advertise-address 127.0.0.1 --endpoint-reconciler-type none --cert-dir certificates
         --token-auth-file tokens.csv --authorization-mode RBAC --service-cluster-ip-range 10.96.0.0/24
         --service-account-key-file accounts.key --service-account-signing-key-file accounts.key
         --service-account-issuer statemill-test"
    )));
    study.write(
        "config",
        &format!(
            "apiVersion: v1\nkind: Config\ncurrent-context: test
clusters: [{{name: test, cluster: {{server: 'https://127.0.0.1:{api}', certificate-authority: certificates/apiserver.crt}}}}]
users: [{{name: test, user: {{token: '{token}'}}}}]
contexts: [{{name: test, context: {{cluster: test, user: test}}}}]"
        ),
    );
    eventually("the API server", || {
        tool("kubectl get --raw /readyz").output().unwrap().status.success()
    });
    exits(0, &mut tool("kubectl create namespace lab"));
    exits(
        0,
        &mut tool("kubectl label namespace lab pod-security.kubernetes.io/enforce=restricted"),
    );
    exits(0, &mut tool("kubectl -n lab create serviceaccount default"));

    let launch = format!(
        "launch kubernetes c.toml -o k --workers 5 --memory 1GiB --namespace lab --listen 127.0.0.1:{grpc}"
    );
    study.exits(0, &format!("{launch} --dry-run"));
    let (accepted, warnings) =
        exits(0, &mut tool("kubectl apply --dry-run=server -f k/kubernetes"));
    for kind in
        ["secret/", "persistentvolumeclaim/", "service/", "job.batch/", "configmap/", "pod/"]
    {
        assert!(accepted.contains(kind), "{accepted}");
    }
    assert!(accepted.matches("configmap/").count() > 1 && warnings.is_empty(), "{warnings}");

    exits(
        0,
        study.command(&launch).env("KUBECONFIG", study.path("config")).env("HOME", study.path("")),
    );
    let (listed, _) =
        exits(0, &mut tool("kubectl -n lab get jobs,secrets,configmaps,services -o json"));
    let listed: Value = serde_json::from_str(&listed).unwrap();
    let objects = listed["items"].as_array().unwrap();
    let serve = mount(&study, objects, &objects[0], "coordinator");
    let work = mount(&study, objects, &objects[1], "worker");
    let service = objects.last().unwrap()["metadata"]["name"].as_str().unwrap();
    study.write(&work[1], &study.read(&work[1]).replace(service, "127.0.0.1"));
    [serve, work]
        .map(|arguments| study.spawn(&arguments.join(" ")))
        .into_iter()
        .for_each(|pod| drop(pod.exits(0)));
    study.assert_calm("coordinator/results");
}

#[test]
fn a_finished_folder_is_not_complete_while_a_later_launch_waits() {
    let study = Study::new(SMALL);
    study.exits(0, "run c.toml -o out");
    let is_complete = || study.exits(0, "status out --json").0.contains("\"complete\": true");
    assert!(is_complete());
    study.write("sbatch", "#!/bin/sh\necho 7\n");
    fs::set_permissions(study.path("sbatch"), fs::Permissions::from_mode(0o755)).unwrap();
    exits(0, study.command("launch slurm c.toml -o out").env("PATH", study.path("")));
    assert!(!is_complete());
}
